"""What the stand-in's kernel makes of the registry. It follows public descriptions, and proves nothing of Windows."""

# Below this revision, the stand-in's Intel CPUs have none of the controls of 2018.
FIRST_WITH_CONTROLS = 0xC2


def bits(**numbered):
    return sum(int(value) << int(name[1:]) for name, value in numbered.items())


def words(hardware, override=0, mask=0, disable_tsx=0):
    """Classes 201 and 196, and whether SMT is on."""
    amd, old = hardware["cpu"] == "zen2", hardware["cpu"] == "skylake"
    controls = amd or hardware["microcode"] >= FIRST_WITH_CONTROLS
    branches, shadowing = (not (override & bit if mask & bit else hardware["server"]) for bit in (1, 2))
    barriers = branches and controls and not hardware.get("loads_late")
    shadow = shadowing and old
    clearing = controls and not amd and (branches or shadowing)
    control = bits(
        b0=barriers,
        b1=not branches,
        b2=branches and not barriers,
        b3=controls,
        b4=controls,
        b8=1,
        b9=controls,
        b10=controls and bool(override & 8),
        b12=1,
        b13=amd and not override & 0x40,
        b14=barriers and bool(override & mask & 0x400),
        b24=not old,
        b25=clearing and old,
        b26=1,
        b27=bool(disable_tsx),
        b29=not amd,
        b30=not old,
    )
    bhi = barriers and not amd and bool(override & 0x800000)
    control2 = bits(b0=not old, b1=not old, b2=not old, b3=clearing and old, b4=1, b5=bhi, b10=1, b11=1, b12=not old)
    control2 |= bits(b13=1, b17=1)
    if amd:
        confusion, inception = (3 if barriers and override & bit else 1 for bit in (0x1000000, 0x4000000))
        control2 |= bits(b8=confusion, b14=2, b18=inception)
    else:
        gds_off = override & 0x2000000 and not hardware.get("ignores_gds")
        gds = 0 if not controls else 4 if hardware.get("locks_gds") else 1 if gds_off else 3
        control2 |= bits(b14=gds, b18=2)
    kva = bits(b0=shadow, b2=shadow, b3=shadow, b4=old, b5=1, b6=45 * shadow, b13=1)
    return control, control2, kva, not (override & 0x2000 and not amd) and hardware.get("smt", True)
