# The shipped model. `rgbd-faces train all` starts from these settings.
scenes: 15000
faces: 240000
landmarks:
  views: [0, 33, 66]
  cascades: 1
  starts: 5
  shift: 0.04
  turn: 8
  attempts_per_crop: 4
  attempts: 400000
  component_level:
    stages: 3
    probes: 600
    reach: [0.35, 0.2]
    intensity_share: 0.85
    boosting: {ferns: 300, tests: 6, tries: 600, ridge: 400, selection_rows: 20000}
  landmark_level:
    stages: 7
    probes: 1000
    reach: [0.15, 0.05]
    intensity_share: 0.93
    outlier_limit: 1.8
    boosting: {ferns: 400, width: 48, tries: 600, local_share: 0.8, ridge: 1200, selection_rows: 20000}
