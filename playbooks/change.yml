---
# The plays of apply.yml and revert.yml.
- name: Find the fleet
  ansible.builtin.import_playbook: find_fleet.yml

- name: Plan
  hosts: "{{ sidelab_hosts | default('fleet') }}"
  gather_facts: false
  strategy: linear
  tasks:
    - name: Check the controller and the settings
      ansible.builtin.import_role:
        name: sidelab.fleet.sidelab
        rolespec_validate: false

    - name: Read the hosts, and plan their changes
      ansible.builtin.import_role:
        name: sidelab.fleet.apply
        tasks_from: plan
        rolespec_validate: false

- name: Roll out
  hosts: "{{ sidelab_hosts | default('fleet') }}"
  gather_facts: false
  strategy: host_pinned
  tasks:
    - name: Try the change, make it permanent and prove it
      ansible.builtin.import_role:
        name: sidelab.fleet.apply
        rolespec_validate: false

- name: Result
  hosts: "{{ sidelab_hosts | default('fleet') }}"
  gather_facts: false
  strategy: linear
  tasks:
    - name: Record that the run has ended
      sidelab.fleet._close_run:
        run: "{{ __sidelab_run }}"
      run_once: true
      failed_when: false
      when: not ansible_check_mode

    - name: Say how each host was left, and fail unless all are as asked
      sidelab.fleet._close_change:
        run: "{{ __sidelab_run }}"
        planned: apply_plan
      run_once: true
      any_errors_fatal: true
      when: not ansible_check_mode
