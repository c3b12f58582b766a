---
scenario:
  test_sequence: [create, converge, side_effect, verify, destroy]
