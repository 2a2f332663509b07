"""`pip install .` gives the library and `rgbd-faces` without ROS. colcon uses CMakeLists.txt instead."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

manifest = ElementTree.parse(Path(__file__).with_name("package.xml"))

setup(
    name=manifest.findtext("name"),
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    license=manifest.findtext("license"),
    python_requires=">=3.10",
    packages=find_packages(include=["rgbd_face_landmarks*"]),
    package_data={"": ["*.npz", "*.yaml", "configs/*.yaml", "demo_clip/*.*", "demo_clip/*/*", "lists/*"]},
    install_requires=[
        "apsw",
        "av>=15",
        "backports.zstd; python_version < '3.14'",
        "lz4",
        "matplotlib>=3.5",
        "numba>=0.57,!=0.58.0",  # 0.58.0 installs beside numpy 1.21, but refuses to import
        "numpy>=1.21",
        "opencv-python-headless>=4.5",
        "pillow>=9",
        "PyYAML>=5.4",
        "rosbags>=0.11.9",
        "threadpoolctl>=3",
        "tqdm>=4.57",
    ],
    extras_require={
        "realsense": ["pyrealsense2"],
        "show": ["rerun-sdk>=0.47"],
        "test": ["hypothesis", "mypy", "pandas", "pytest>=7", "ruff", "types-PyYAML", "types-tqdm"],
        "train": ["torch>=2.9"],
    },
    entry_points={"console_scripts": ["rgbd-faces = rgbd_face_landmarks.cli.main:main"]},
)
