---
- name: collect | Wait for its workloads, if they were started
  sidelab.fleet._measure:
    run: "{{ __sidelab_run['key'] }}"
    workloads: "{{ plan_result['workloads'] }}"
    trial: "{{ trials_trial['token'] }}"
    collect_only: true
  become: "{{ __trials_elevated or omit }}"
  register: __trials_collected
  # An unfinished trial is run again later, and does not count as a failure of its config.
  failed_when: __trials_collected['lost'] | default(false)

- name: collect | Keep the finished trial
  when: __trials_collected['measured']['workloads'] | default(false) is truthy
  block:
    - name: collect | Prove and store it
      sidelab.fleet._store_trial:
        trial: "{{ trials_trial }}"
        measured: "{{ __trials_collected['measured'] }}"

    - name: collect | Run its checks
      ansible.builtin.import_tasks: checks.yml
