---
- name: generator_check | Check that the load generator can run the load
  sidelab.fleet.survey:
    workloads: "{{ __workloads_found['workloads'] }}"
    load_of: "{{ __workloads_load['name'] }}"
  delegate_to: "{{ __workloads_load['host'] }}"
