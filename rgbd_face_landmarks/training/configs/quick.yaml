# A small whole model, for experiments: `rgbd-faces train all DATA --config quick`.
scenes: 2000
faces: 40000
forest: {patches: 80000, trees: 5, max_nodes: 6000}
pose:
  boosting: {ferns: 400, selection_rows: 15000}
landmarks:
  attempts: 50000
  views: [0, 33, 66]
  component_level:
    stages: 2
    boosting: {ferns: 200, selection_rows: 15000}
  landmark_level:
    stages: 4
    boosting: {ferns: 200, width: 32, local_share: 0.8, selection_rows: 15000}
image_verifier: {faces: 30000}
sight: {portraits: 10000, judge: {steps: 3000}, reader: {steps: 3000}}
features: {tiles: 8000, eye: {steps: 2000}, mouth: {steps: 2000}}
decision: {scenes: 500, portraits: 1000}
