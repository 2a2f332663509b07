# Cao and Lu 2015, as published: a flat cascade of plainly boosted ferns, chosen by correlation.
augmentation: {crops: 0}
landmarks:
  starts: 5
  cascades: 1
  attempts_per_crop: 20
  shift: 0
  turn: 0
  component_level: {stages: 0}
  landmark_level:
    stages: 10
    probes: 400
    reach: [0.3, 0.3]
    intensity_share: 0.8  # rho
    attenuation: 0.2  # alpha
    outlier_limit: 0
    boosting:
      ferns: 500
      tests: 5
      width: 136
      selection: correlation
      pool: 0
      tries: 0
      local_share: 0
      rate: 1
      shrinkage: 1000
      refit_iterations: 0
