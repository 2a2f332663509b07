# `make demo` and `make test` install what is missing into .build/, and nothing into the system.
# They use the sourced ROS. With none, they install the wheels of wheels/$(WHEELS).txt.

SHELL := bash
WHEELS ?= kilted
COMMA := ,
# More for pip to install. Tests of the optional parts skip without their packages.
ALSO ?=
export RGBD_FACES_DATA ?= $(abspath $(wildcard ../shared/data))

SOURCED_ROS := $(ROS_DISTRO)
# A sourced ROS has its own Python. The wheels have no build for any newer than .python-version.
NEWEST := $(file <.python-version)
PYTHON ?= $(or $(if $(SOURCED_ROS),,$(shell python$(NEWEST) -c '' 2>/dev/null && echo python$(NEWEST))),python3)
BUILD ?= .build/$(or $(SOURCED_ROS),$(WHEELS)-wheels)
VENV := $(BUILD)/venv
PIP := $(VENV)/bin/python -m pip install --quiet --disable-pip-version-check
COLCON := source $(VENV)/bin/activate && env -u MAKEFLAGS python -m colcon --log-base $(BUILD)/log build \
	--merge-install --build-base $(BUILD)/build --install-base $(BUILD)/install
# Where that is allowed, DDS gets a network that has nothing but loopback.
ISOLATED = $(shell unshare -n ip link set lo up 2>/dev/null && echo "unshare -n sh -c 'ip link set lo up && exec \"\$$@\"' -")
RUN = source $(BUILD)/setup.bash && $(ISOLATED)
# With this folder on the path, the sources would hide the built messages.
NODE_BENCHMARK := python -c 'import sys; del sys.path[0]; from rgbd_face_landmarks.studies.speed.node import main; main()'

.PHONY: demo test test-library test-nodes importable lint build benchmark soak clean

demo: build
	@$(RUN) $(BUILD)/install/lib/rgbd_face_landmarks/demo

# `make -j2 test` runs the two halves side by side. ROS's own pytest plugins do not load in a current pytest.
PYTEST = $(RUN) env PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest
ifdef ARGS
test: lint importable
	@$(PYTEST) $(ARGS)
else
test: lint test-library test-nodes
endif

test-library: importable
	@$(PYTEST) --ignore test/ros

test-nodes: importable
	@$(PYTEST) test/ros

# A broken build must fail at the import: pytest would only skip the node's tests.
importable: build
	@$(RUN) env -C $(BUILD) python -c 'import rclpy, rgbd_face_landmarks.msg'

lint: $(BUILD)/setup.bash
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	env -u PYTHONPATH $(VENV)/bin/mypy

benchmark: build
	@$(RUN) $(NODE_BENCHMARK) $(ARGS)

soak: build
	@$(RUN) $(NODE_BENCHMARK) --alone --turns 10 --minutes 30 $(ARGS)

build: $(BUILD)/setup.bash
	@source $< && $(COLCON) --paths .

clean:
	rm -rf .build

ifdef SOURCED_ROS
# ROS's binaries were built for the system's numpy, and cv_bridge for OpenCV 4. The `ros2` command runs in the
# system's Python, so it finds the environment's packages through PYTHONPATH.
$(BUILD)/setup.bash: setup.py
	$(PYTHON) -m venv --system-site-packages $(VENV)
	$(PIP) --editable '.[test]' $(ALSO) colcon-output colcon-ros 'coverage>=7.6.1' 'opencv-python-headless<5' \
		"numpy==$$($(PYTHON) -c 'import numpy; print(numpy.__version__)')"
	@mkdir -p $(BUILD)/install && touch $(BUILD)/install/local_setup.sh
	@printf 'source "%s/bin/activate"\nexport PYTHONPATH="%s:$$PYTHONPATH"\nsource "%s/install/local_setup.sh"\n' \
		"$$(realpath $(VENV))" "$$(realpath $(VENV)/lib/*/site-packages)" "$$(realpath $(BUILD))" >$@
else
$(BUILD)/setup.bash: setup.py wheels/$(WHEELS).txt
	@$(PYTHON) -c 'import sys; sys.version_info[:2] <= ($(subst .,$(COMMA),$(NEWEST))) or sys.exit("The ROS wheels need Python 3.10 to $(NEWEST): install python$(NEWEST), or source a ROS.")'
	@echo "No ROS is sourced: installing the $(WHEELS) wheels into $(BUILD). This takes a few minutes, once."
	$(PYTHON) -m venv $(VENV)
	$(PIP) --editable '.[test]' $(ALSO) --requirement wheels/$(WHEELS).txt
	@# The wheels name the Python of the machine that built them.
	@sed -i 's#"/opt/python/[^"]*"#""#' $(VENV)/share/*/cmake/*generator_pyExport.cmake
	@touch $(VENV)/local_setup.sh
	@export AMENT_PREFIX_PATH="$$(realpath $(VENV))" && $(COLCON) --paths wheels/tf2_msgs
	@printf 'source "%s/bin/activate"\nexport AMENT_PREFIX_PATH="$$VIRTUAL_ENV"\nsource "%s/install/local_setup.sh"\n' \
		"$$(realpath $(VENV))" "$$(realpath $(BUILD))" >$@
endif
