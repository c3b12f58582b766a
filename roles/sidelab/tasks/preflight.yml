---
- name: preflight | Check Ansible's version and the Python libraries
  sidelab.fleet._preflight:
  run_once: true
  any_errors_fatal: true
