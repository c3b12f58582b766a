---
# Ansible forks for every task, even a skipped one, and loads a role again wherever it is included. To save that time,
# tasks that every host needs are imported, rare ones are included, and arguments from the plan are not validated.
- name: Put back a host that the run had left out of service, and has now refused
  ansible.builtin.include_role:
    name: sidelab.fleet.restore
    tasks_from: from_any_state
  vars:
    __restore_in_run: "{{ __sidelab_run }}"
  when: not plan_result['accepted'] and plan_result['interrupted'] | default(false) and not ansible_check_mode

- name: Take the host through its session
  vars:
    __sidelab_session: "{{ plan_result['session'] }}"
  block:
    - name: Wait until the host may leave service, and lock it
      sidelab.fleet._open_session:
        seed: "{{ __sidelab_run['seed'] }}"
        hosts: "{{ plan_fleet['hosts'] }}"
        like_hosts: "{{ plan_fleet['like_hosts'] }}"
      register: __trials_opened
      when: plan_result['accepted'] and not ansible_check_mode

    - name: End the play for a host with nothing to run
      ansible.builtin.meta: end_host
      when: __trials_fill_the_play | default(false) and not __trials_opened['go'] | default(false)

    - name: Run the session
      ansible.builtin.import_tasks: session.yml
      when: __trials_opened['go'] | default(false)

    # Otherwise Ansible works out again, at each poll, that this host has no task left.
    - name: End the play for a host that is done
      ansible.builtin.meta: end_host
      when: __trials_fill_the_play | default(false)
