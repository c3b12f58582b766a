---
# This comes first, so that a run which dies at any later point leaves no earlier result in result.json.
- name: Start the result
  hosts: >-
    {{ sidelab_hosts | default('fleet') if query('ansible.builtin.inventory_hostnames', sidelab_hosts | default('fleet'))
    else 'all:localhost' }}
  gather_facts: false
  strategy: linear
  tasks:
    - name: Record that the run has no result yet
      sidelab.fleet._start_result:
      run_once: true
      when: not ansible_check_mode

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
        # Ansible's own check would drop the hosts with a bad setting and let the rest go on.
        rolespec_validate: false

    - name: Survey and plan
      ansible.builtin.import_role:
        name: sidelab.fleet.plan
        rolespec_validate: false

# Each host keeps its Ansible worker until it is done, so `forks` limits how many hosts are out of service. Interrupted
# hosts go first. Otherwise the hosts that wait for them could hold every worker.
- name: Trials
  hosts: "{{ [['sidelab_interrupted', 'sidelab_pass_1'] | select('in', groups), sidelab_hosts | default('fleet')] | flatten }}"
  gather_facts: false
  strategy: host_pinned
  tasks:
    - name: Run the trials and restore the host
      ansible.builtin.import_role:
        name: sidelab.fleet.trials
        rolespec_validate: false
      vars:
        __trials_fill_the_play: true

# A pool is looked at between two plays, when none of its hosts is out of service. Ansible cannot loop over plays, so
# these are the five stages of `sidelab_rounds: auto`, two more for doubted hosts, and a last look.
- name: Pass 2
  ansible.builtin.import_playbook: next_pass.yml
  vars: {__sidelab_pass: 2}

- name: Pass 3
  ansible.builtin.import_playbook: next_pass.yml
  vars: {__sidelab_pass: 3}

- name: Pass 4
  ansible.builtin.import_playbook: next_pass.yml
  vars: {__sidelab_pass: 4}

- name: Pass 5
  ansible.builtin.import_playbook: next_pass.yml
  vars: {__sidelab_pass: 5}

- name: Pass 6
  ansible.builtin.import_playbook: next_pass.yml
  vars: {__sidelab_pass: 6}

- name: Pass 7
  ansible.builtin.import_playbook: next_pass.yml
  vars: {__sidelab_pass: 7}

- name: Pass 8
  ansible.builtin.import_playbook: next_pass.yml
  vars: {__sidelab_pass: 8}

# This play connects to no host. It still names the fleet, because --limit would skip a play on localhost.
- name: Report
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

    - name: Write the report, and fail if the run is incomplete
      ansible.builtin.import_role:
        name: sidelab.fleet.report
        rolespec_validate: false
      vars:
        report_run_dir: "{{ __sidelab_run['path'] }}"
        report_require_whole: "{{ ansible_play_hosts_all }}"
      when: not ansible_check_mode
