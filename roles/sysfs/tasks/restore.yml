---
- name: restore | Put every switch back
  sidelab.fleet._run_time:
    axis: sysfs
    state: absent
  become: "{{ survey_login['needs_become'] | default(true) }}"
  register: sysfs_result
