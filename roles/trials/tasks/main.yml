---
# Ansible forks for every task, even one that it skips, and loads a role anew wherever it is included. So what
# every host needs is imported, what few need is included, and arguments that come from the plan go unchecked.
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
        has_work: "{{ plan_result['steps'] > 0 or plan_result['two_stages'] }}"
        like_hosts: "{{ plan_fleet['like_hosts'] }}"
      register: __trials_opened
      when: plan_result['accepted'] and not ansible_check_mode

    - name: End the play for a host with nothing to run
      ansible.builtin.meta: end_host
      when: __trials_fill_the_play | default(false) and not __trials_opened['go'] | default(false)

    - name: Run the session
      ansible.builtin.import_tasks: session.yml
      when: __trials_opened['go'] | default(false)

    # Or each of Ansible's polls works out anew that this host has no task left.
    - name: Leave the play, where nothing follows in it
      ansible.builtin.meta: end_host
      when: __trials_fill_the_play | default(false)
