---
# A play that matches no host succeeds, and would look like a run that went well.
- name: Find the fleet
  hosts: all:localhost
  gather_facts: false
  strategy: linear
  vars:
    __pattern: "{{ sidelab_hosts | default('fleet') }}"
  tasks:
    - name: Stop if no host matches
      ansible.builtin.fail:
        msg: >-
          No host of the inventory is in '{{ __pattern }}'. Put your hosts into the group fleet, or name them with
          -e sidelab_hosts=PATTERN. `sidelab init` writes an inventory to start from.
      # A slice of an AWX job has only its share of the inventory.
      when: query('ansible.builtin.inventory_hostnames', __pattern) is falsy and awx_job_slice_count | default(1) | int == 1
      run_once: true
