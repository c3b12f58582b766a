---
- name: Set these switches, and put back any others that were set
  sidelab.fleet._run_time:
    axis: sysfs
    switches: "{{ sysfs_switches }}"
  become: "{{ survey_login['needs_become'] | default(true) }}"
  register: sysfs_result
