"""From data to stages, and from the source assets to the whole shipped model."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from tqdm import trange

from ..base.fingerprints import source_fingerprint
from ..model.decision import Decision
from ..model.network import Network
from ..model.scheme import MIRROR
from ..model.sight import Sight
from ..model.stages import DepthFerns, Detector, Forest, HeadModel, Level, Model, PoseFerns, Shares
from ..model.storage import whole
from .checkpoints import Checkpoints
from .corpus import Corpus
from .features.learning import learn_features
from .learners.decision import EAGER, DecisionSettings, gather, learn_decision
from .learners.depth_ferns import learn_depth_ferns
from .learners.forest import label_scene, learn_forest
from .learners.head_model import learn_head_model
from .learners.image_pose import learn_image_pose
from .learners.image_verifier import learn_image_verifier
from .learners.landmarker import learn_landmarker, typical_shapes
from .learners.network import import_torch
from .learners.sight import SightSettings, learn_judge, learn_reader
from .settings import Settings
from .synthesis.painting import Painter
from .workshop import Arrays, select

SHARES = Shares(landmarks=0.8, rotation=0.0)


def train_detector(corpus: Corpus, settings: Settings, checkpoints: Checkpoints) -> Detector:
    scenes: Callable[[], Arrays] = cache(lambda: corpus.scenes(settings.scenes))
    head = checkpoints.given(settings.head).stage(
        "head", HeadModel, lambda _: learn_head_model(corpus.heads, corpus.expressions, settings.head)
    )
    before_forest = checkpoints.given(settings.scenes)
    checkpoints = before_forest.given(settings.forest)

    def grow_forest(_: object) -> Forest:
        rendered = scenes()
        labelled = [label_scene(select(rendered, i)) for i in trange(settings.scenes, desc="patches")]
        return learn_forest(labelled, settings.forest, before_forest)

    forest = checkpoints.stage("forest", Forest, grow_forest)
    refiner, verifier = checkpoints.given(settings.head, settings.depth_ferns).stage(
        "depth-ferns",
        tuple[DepthFerns, ...],
        lambda rng: learn_depth_ferns(scenes(), forest, head, settings.depth_ferns, rng),
    )
    return Detector(forest, refiner, head, verifier)


def train_image_stages(corpus: Corpus, settings: Settings, checkpoints: Checkpoints) -> Model:
    faces, checkpoints = corpus.faces(settings.faces), checkpoints.given(settings.faces)
    pose = checkpoints.given(settings.pose).stage(
        "pose", PoseFerns, lambda rng: learn_image_pose(faces, settings.pose, rng)
    )
    starts = typical_shapes(
        corpus.photos().fits["points"], settings.landmarks.starts, np.random.default_rng(settings.seed)
    )
    landmarker = learn_landmarker(faces, starts, MIRROR, settings.landmarks, checkpoints)
    verifier = checkpoints.given(settings.landmarks, settings.image_verifier).stage(
        "image-verifier",
        Level,
        lambda rng: learn_image_verifier(
            faces,
            corpus.backdrops(settings.image_verifier.faces // 3),
            landmarker,
            settings.image_verifier,
            rng,
        ),
    )
    return Model(landmarker, pose, verifier)


def train_sight(corpus: Corpus, settings: SightSettings, checkpoints: Checkpoints) -> Sight:
    examples = cache(lambda: (corpus.portraits(settings.portraits), corpus.rooms()))
    checkpoints = checkpoints.given(settings.portraits, settings.judge)
    judge = checkpoints.stage("judge", Network, lambda rng: learn_judge(*examples(), settings.judge, rng))
    reader = checkpoints.given(settings.reader).stage(
        "reader", Network, lambda rng: learn_reader(*examples(), judge, settings.reader, rng)
    )
    return Sight(judge, reader)


def train_decision(corpus: Corpus, model: Model, settings: DecisionSettings, seed: int) -> Decision:
    """It is quick, and rests on every other stage, so it is never kept."""
    painter = Painter(corpus.portraits(settings.portraits, held_out=True), corpus.things)
    scenes, rng = corpus.scenes(settings.scenes, held_out=True), np.random.default_rng(seed)
    return learn_decision(gather(whole(model._replace(decision=EAGER)), scenes, painter, rng), settings)


def train_from_assets(data: Path, settings: Settings, cache_folder: Path) -> Model:
    corpus = Corpus(data, cache_folder, settings.seed)
    import_torch()  # so that its absence is told at once, not after the first hour
    checkpoints = Checkpoints(
        cache_folder / corpus.key / "checkpoints", settings.seed, source_fingerprint(__name__)
    )
    model = train_image_stages(corpus, settings, checkpoints)._replace(
        detector=train_detector(corpus, settings, checkpoints),
        sight=train_sight(corpus, settings.sight, checkpoints),
        features=learn_features(corpus, settings.features, checkpoints),
        shares=SHARES,
    )
    return model._replace(decision=train_decision(corpus, model, settings.decision, settings.seed))
