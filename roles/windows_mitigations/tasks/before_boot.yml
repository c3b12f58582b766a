---
- name: before_boot | Set the trial's switches
  ansible.builtin.import_tasks: ../../windows_mitigations/tasks/main.yml
  vars:
    windows_mitigations_switches: "{{ trials_trial['config']['windows'] }}"
    windows_mitigations_trial: "{{ trials_trial['token'] }}"
