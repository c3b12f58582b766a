---
- name: End the play for a host with nothing to change
  ansible.builtin.meta: end_host
  when: ansible_check_mode or not apply_plan['accepted'] | default(false)

- name: Take the host through its session
  vars:
    __sidelab_session: "{{ apply_plan['session'] }}"
  block:
    - name: Wait until the host may leave service, and lock it
      sidelab.fleet._open_session:
        seed: "{{ __sidelab_run['seed'] }}"
        hosts: "{{ apply_fleet['hosts'] }}"
        like_hosts: "{{ apply_fleet['like_hosts'] }}"
      register: __apply_opened

    - name: End the play for a host that does not start
      ansible.builtin.meta: end_host
      when: not __apply_opened['go']

    - name: Change the host
      ansible.builtin.import_tasks: change.yml

    - name: Return the host to service
      ansible.builtin.import_tasks: close.yml
