---
# trial.yml, for a trial that needs none of its other tasks. To skip one takes Ansible as long as to run it.
- name: plain_trial | Run the trial
  block:
    - name: plain_trial | Boot into the config
      ansible.builtin.import_tasks: reboot.yml

    - name: plain_trial | Measure, prove and store
      ansible.builtin.import_tasks: measure.yml
  rescue:
    - name: plain_trial | Store the failure
      sidelab.fleet.store_trial:
        trial: "{{ __trials_trial }}"
        failure: "{{ ansible_failed_result }}"
