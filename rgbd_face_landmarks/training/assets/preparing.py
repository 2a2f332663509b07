"""From a folder of downloads to the folder that `train all` reads."""

import csv
import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from tqdm import tqdm

from ...base.files import replacing
from ..photos.collection import YUNET
from .face_kit import NEUTRAL, pack_face_kit
from .pictures import Download, Picture, listed_pictures, make_picture

FACE_KIT = "ict_facekit/ict_facekit.npz"
FAIRFACE_LABELS = "fairface/fairface_label_train.csv"
YUNET_SHA256 = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
CC_BY_2 = "CC BY 2.0, https://creativecommons.org/licenses/by/2.0/"
CC_BY_4 = "CC BY 4.0, https://creativecommons.org/licenses/by/4.0/"
# By download: who made it, and its terms.
CREDITS = {
    "fairface": ("FairFace, Kärkkäinen and Joo", CC_BY_4),
    "london": ("Face Research Lab London Set, DeBruine and Jones", "CC BY"),
    "congress": ("unitedstates/images", "Public domain"),
    "voteview": ("voteview/member_photos", "Public domain, inferred from their age"),
    "open_images": ("Open Images, Kuznetsova et al., and its Flickr photographers", CC_BY_2),
    "coco": ("COCO, Lin et al., and its Flickr photographers", "By COCO's licence id; 4 is CC BY 2.0"),
    "flowers": ("TensorFlow's flower photos, and their Flickr photographers", CC_BY_2),
    "clothes": ("Clothing dataset, Grigorev and contributors", "CC0"),
    "gmdcsa": ("GMDCSA24, Alam et al.", "MIT"),
    "intel": ("Intel's sample videos", CC_BY_4),
}

log = logging.getLogger(__name__)


def prepare_assets(downloads: Path, out: Path) -> Counter[str]:
    """Make what is not yet in `out`. Returns how many files could not be made, by download."""
    if not downloads.is_dir():
        raise ValueError(f"{downloads}: no such folder")
    download = cache(lambda name: Download(downloads / name))
    pictures, missing = listed_pictures(), Counter[str]()
    if not (out / FACE_KIT).exists():
        if neutral := download("ict_facekit").find(NEUTRAL):
            pack_face_kit(neutral.parent, out / FACE_KIT)
        else:
            missing["ict_facekit"] += 1
    for picture in tqdm(pictures, "pictures", disable=None, leave=False):
        if not (out / picture.file).exists():
            missing[picture.download] += not _made(picture, download(picture.download), out)
    if labels := download("fairface").find(Path(FAIRFACE_LABELS).name):
        _keep_our_rows(labels, {each.original for each in pictures}, out / FAIRFACE_LABELS)
    if teacher := download("yunet").find(Path(YUNET).name):
        _copy_teacher(teacher, out / YUNET)
    elif not (out / YUNET).exists():
        missing["yunet"] += 1
    rows = [
        (each.file, *CREDITS[each.download], each.original, each.credit, "cut or resized")
        for each in pictures
        if (out / each.file).exists()
    ]
    _write_table([("file", "source", "terms", "original", "credit", "changes"), *rows], out / "credits.csv")
    return +missing


def _made(picture: Picture, download: Download, out: Path) -> bool:
    if (original := download.find(picture.original)) is None:
        return False
    try:
        make_picture(picture, original, out / picture.file)
    except ValueError as error:
        log.warning("%s", error)
        return False
    return True


def _keep_our_rows(labels: Path, ours: set[str], out: Path) -> None:
    with labels.open(encoding="utf-8-sig", newline="") as file:
        _write_table([row for row in csv.reader(file) if row and (row[0] == "file" or row[0] in ours)], out)


def _copy_teacher(original: Path, out: Path) -> None:
    if hashlib.sha256(content := original.read_bytes()).hexdigest() != YUNET_SHA256:
        raise ValueError(
            f"{original}: not the model that was used; a clone without Git LFS has only its name"
        )
    with replacing(out) as temporary:
        temporary.write_bytes(content)


def _write_table(rows: Iterable[Sequence[str]], out: Path) -> None:
    with replacing(out) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
