---
- name: Measure once
  block:
    - name: Prepare the workloads
      ansible.builtin.include_tasks: prepare.yml
      when: not workloads_prepared | bool

    - name: Run the workloads
      ansible.builtin.import_tasks: measure.yml
  always:
    - name: Remove the workloads
      ansible.builtin.include_tasks: restore.yml
      when: not workloads_prepared | bool
