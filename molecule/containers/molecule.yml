---
scenario:
  test_sequence: [destroy, create, converge, side_effect, verify, destroy]
