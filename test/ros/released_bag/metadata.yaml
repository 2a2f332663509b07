rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 1000000000
  files:
  - duration:
      nanoseconds: 1000000000
    message_count: 2
    path: released_bag.mcap
    starting_time:
      nanoseconds_since_epoch: 100000000000
  message_count: 2
  relative_file_paths:
  - released_bag.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 100000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 2
    topic_metadata:
      name: /face_tracker/faces
      offered_qos_profiles: ''
      serialization_format: cdr
      type: rgbd_face_landmarks/msg/FaceArray
      type_description_hash: 
        RIHS01_c4bda7701837c036077d9cb9f8c9faea61c6ac9b15056a0699f5c534866e59dc
  version: 8
