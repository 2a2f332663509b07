"""Speed, start-up time and memory, beside MediaPipe and dlib."""
