---
# Today's state. What sidelab_candidate names follows it.
configs:
  - {name: Stock}
