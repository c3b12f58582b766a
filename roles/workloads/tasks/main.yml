---
- name: Measure once
  block:
    - name: Prepare the workloads
      ansible.builtin.import_tasks: prepare.yml

    - name: Run the workloads
      ansible.builtin.import_tasks: measure.yml
  always:
    - name: Remove the workloads
      ansible.builtin.import_tasks: restore.yml
