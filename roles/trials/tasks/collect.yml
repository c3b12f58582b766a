---
- name: collect | Wait for its workloads, if they were started
  sidelab.fleet._measure:
    run: "{{ __sidelab_run['key'] }}"
    workloads: "{{ plan_result['workloads'] }}"
    trial: "{{ trials_trial['token'] }}"
    collect_only: true
  become: "{{ __trials_elevated or omit }}"
  register: __trials_collected
  # A trial that did not get to its end is run again, and counts against nothing.
  failed_when: __trials_collected['lost'] | default(false)

- name: collect | Keep it
  when: __trials_collected['measured']['workloads'] | default(false) is truthy
  block:
    - name: collect | Prove and store it
      sidelab.fleet._store_trial:
        trial: "{{ trials_trial }}"
        measured: "{{ __trials_collected['measured'] }}"

    - name: collect | Run its checks
      ansible.builtin.import_tasks: checks.yml
