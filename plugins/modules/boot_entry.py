# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The code is in plugins/action/, under the same name. It checks its arguments against this page.

DOCUMENTATION = r"""
module: boot_entry
short_description: Boot once with other kernel options, another kernel or an early initrd
description:
  - Copies the default boot entry, changes its options and arms the copy. The default entry is never edited.
  - Works with GRUB, with or without BLS entries, with systemd-boot, and with both under proxmox-boot-tool.
  - Refuses a host that might not come back unattended. Does not reboot.
author: The Sidelab maintainers (!UNKNOWN)
options:
  state:
    description: V(absent) undoes whatever the host's journal lists. V(guarded) only applies O(services).
    type: str
    choices: [present, guarded, absent]
    default: present
  add:
    description: Kernel options to add.
    type: list
    elements: str
    default: []
  remove:
    description: Names of options to leave out of the copy.
    type: list
    elements: str
    default: []
  cmdline:
    description:
      - Options as a config gives them. The controller checks them and converts them to O(add) and O(remove).
      - The mitigation options of the default entry are then removed too.
    type: raw
  windows:
    description:
      - For a Windows host, its mitigation switches as a config gives them.
      - They are written to the registry, and a start-up task puts the original values back.
    type: raw
  kernel:
    description:
      - The release of an installed kernel, as C(uname -r) would give it.
      - It boots with its own initrd and the default entry's options.
    type: str
  early_initrd:
    description:
      - An uncompressed cpio archive on the host, of at most 64 MiB. A copy is loaded before every other initrd.
    type: str
  microcode:
    description: What M(sidelab.fleet.microcode) returned. It sets O(early_initrd), O(add) and O(remove).
    type: dict
  trial:
    description: A token by which the boot can be recognised in C(/proc/cmdline).
    type: str
    default: manual
  unlocks_itself:
    description:
      - The host unlocks its encrypted disks unattended, in a way that Sidelab cannot detect.
      - If not set, C(sidelab_unlocks_itself).
    type: bool
  hold:
    description: The systemd units to mask in that boot.
    type: list
    elements: str
    default: []
  services:
    description: The services that stay off in a trial's boot, and those that may run. The plan decides them.
    type: dict
  keep_guards:
    description: With V(absent), leave the watchdog in place and the services off.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Boot once without mitigations
  sidelab.fleet.boot_entry:
    cmdline: mitigations=off
"""

RETURN = r"""
boot_id:
  description: The boot in which the change was made.
  returned: success
  type: str
in_trial_boot:
  description: Whether the running kernel was itself booted from such an entry.
  returned: success
  type: bool
"""
