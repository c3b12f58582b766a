---
report_run_dir:
report_require_whole: []
