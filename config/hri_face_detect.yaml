# The tracker in hri_face_detect's place, on a plain colour camera. See docs/recipes.md.
/**/face_tracker:
  ros__parameters:
    ros4hri: true
    use_depth: false  # true, with depth/image remapped, measures each face's distance
    max_faces: 16     # hri_face_detect has no limit
    max_rate: 0.0     # its processing_rate; 0 is every frame
    tracking_frame: ""  # its filtering_frame
    deterministic_ids: false
    /humans/faces/width: 128
    /humans/faces/height: 128
