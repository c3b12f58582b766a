---
# The kernels of the test bed: each series, and the Debian suite that has it. The series' latest cloud kernel is taken.
"5.10": bullseye
"6.1": bookworm
"6.12": trixie
"6.17": trixie-backports
newest: trixie-backports
