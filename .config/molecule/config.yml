---
# What every scenario shares.
prerun: false
dependency:
  name: galaxy
  enabled: false
ansible:
  cfg:
    defaults:
      callback_result_format: yaml
      display_skipped_hosts: false
    inventory:
      unparsed_is_failed: true
  executor:
    backend: ansible-playbook
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory.yml
        - --extra-vars=@${MOLECULE_PROJECT_DIRECTORY}/molecule/common/site.yml
  playbooks:
    create: ../common/create.yml
    destroy: ../common/destroy.yml
