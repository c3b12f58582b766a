---
# Part of run_matrix.yml, for `sidelab_rounds: auto`. Both plays have no hosts unless the pass before them had some.
- name: Look at the pools
  hosts: "{{ sidelab_hosts | default('fleet') if 'sidelab_pass_' ~ (__sidelab_pass | default(0) - 1) in groups else '!all' }}"
  gather_facts: false
  strategy: linear
  tasks:
    - name: Decide whether each pool needs more trials
      sidelab.fleet._look:
        seed: "{{ __sidelab_run['seed'] }}"
        planned: plan_result
      register: __sidelab_look
      run_once: true
      # The report must be written whatever happens here.
      failed_when: false

    - name: Say why the pools could not be looked at
      sidelab.fleet._warn:
        about: no more hosts start, as the pools could not be decided
        failure: "{{ __sidelab_look }}"
      run_once: true
      when: __sidelab_look['hosts'] is undefined

    - name: Put the hosts that were drawn in their random order
      ansible.builtin.add_host:
        name: "{{ __sidelab_host }}"
        groups: sidelab_pass_{{ __sidelab_pass }}
      loop: "{{ __sidelab_look['hosts'] | default([]) }}"
      loop_control:
        loop_var: __sidelab_host
      changed_when: false
      run_once: true

- name: More trials
  hosts: "{{ ['sidelab_pass_' ~ __sidelab_pass | default(0)] | select('in', groups) | first | default('!all') }}"
  gather_facts: false
  strategy: host_pinned
  tasks:
    - name: Run the trials and restore the host
      ansible.builtin.include_role:
        name: sidelab.fleet.trials
        rolespec_validate: false
      vars:
        __trials_fill_the_play: true
