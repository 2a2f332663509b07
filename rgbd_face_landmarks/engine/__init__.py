"""From one frame to its faces: the steps of docs/how-it-works.md, and the loop that runs them."""
