# Zhang et al. 2014, as published: each fern is the least-squares best of 20 subsets of a pool of 10,000.
pose:
  largest: 0.5
  nearness: 10
  boosting:
    ferns: 5000
    tests: 5
    selection: best_subset
    subsets: 20
    pool: 10000
    rate: 0.1
    shrinkage: 0
    refit_iterations: 0
landmarks:
  starts: 1
  cascades: 1
  # The paper's three views are `views: [0, 40]`; they need the 68 points.
  component_level:
    stages: 10
    reach: [0.4, 0.4]
    nearness: 10
    intensity_share: 1
    outlier_limit: 0
    boosting: &level
      {ferns: 500, tests: 5, selection: best_subset, subsets: 20, pool: 10000, rate: 0.1, shrinkage: 0,
       local_share: 0, refit_iterations: 0}
  landmark_level:
    stages: 10
    reach: [0.12, 0.12]
    nearness: 10
    intensity_share: 1
    outlier_limit: 0
    boosting: *level
