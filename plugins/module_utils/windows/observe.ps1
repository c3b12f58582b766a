# Raw readings. The controller decodes them.

$script:SwitchKeys = @{
    FeatureSettingsOverride     = 'SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management'
    FeatureSettingsOverrideMask = 'SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management'
    DisableTsx                  = 'SYSTEM\CurrentControlSet\Control\Session Manager\Kernel'
}
$script:Processors = 'HARDWARE\DESCRIPTION\System\CentralProcessor'
$script:BiosKey = 'HARDWARE\DESCRIPTION\System\BIOS'
$script:CurrentVersion = 'SOFTWARE\Microsoft\Windows NT\CurrentVersion'

function Get-Switches {
    $found = @{}
    foreach ($name in $script:SwitchKeys.Keys) {
        $entry = Get-RegistryEntry $script:SwitchKeys[$name] $name
        if ($entry.Kind) { $found[$name] = if ($entry.Kind -eq 'DWord') { $entry.Data } else { "$($entry.Kind) $($entry.Data)" } }
    }
    $found
}

# Naming the properties spares Win32_Processor a second of sampling for each CPU.
function Get-Instances([string]$Class, [string[]]$Names) {
    , @(foreach ($instance in Get-CimInstance -ClassName $Class -Property $Names) {
            $row = @{}
            foreach ($name in $Names) { $row[$name] = $instance.$name }
            $row
        })
}

function Get-RunningState {
    $revisions = foreach ($cpu in Get-RegistryChild $script:Processors) {
        $revision = Get-RegistryEntry "$script:Processors\$cpu" 'Update Revision'
        if ($revision.Kind -eq 'Binary') { [BitConverter]::ToString($revision.Data).Replace('-', '') }
    }
    $before = Get-RegistryEntry "$script:Processors\0" 'Previous Update Revision'
    @{
        boot_id      = Get-BootId
        control      = [string](Get-KernelInformation 201 8)
        shadow       = [string](Get-KernelInformation 196 4)
        registry     = Get-Switches
        trial        = [string](Get-RegistryEntry $script:TrialKey Trial).Data
        revisions    = @($revisions)
        before       = if ($before.Kind -eq 'Binary') { [BitConverter]::ToString($before.Data).Replace('-', '') } else { '' }
        identifier   = (Get-RegistryEntry "$script:Processors\0" Identifier).Data
        build        = (Get-RegistryEntry $script:CurrentVersion CurrentBuildNumber).Data
        update       = (Get-RegistryEntry $script:CurrentVersion UBR).Data
        arch         = $env:PROCESSOR_ARCHITECTURE
        processors   = Get-Instances Win32_Processor Name, Manufacturer, NumberOfCores, NumberOfLogicalProcessors
        computer     = Get-Instances Win32_ComputerSystem Name, Manufacturer, Model, TotalPhysicalMemory
        bios         = Get-Instances Win32_BIOS Manufacturer, SMBIOSBIOSVersion, SerialNumber
        # Win32_BIOS has these only from Windows Server 2016 on.
        bios_release = @('Major', 'Minor' | ForEach-Object { (Get-RegistryEntry $script:BiosKey "Bios${_}Release").Data })
    }
}

function Get-Identity {
    @{
        product = Get-Instances Win32_ComputerSystemProduct UUID, IdentifyingNumber
        board   = Get-Instances Win32_BaseBoard SerialNumber
    }
}

function Get-Guests {
    $monitors = 'vmwp', 'VBoxHeadless', 'VirtualBoxVM', 'vmware-vmx'
    , @(Get-Process -Name $monitors -ErrorAction SilentlyContinue | ForEach-Object { "$($_.Name) (process $($_.Id))" })
}

# Only the program of each is returned: its arguments may hold a password.
function Get-AutomaticServices {
    , @(foreach ($name in Get-RegistryChild 'SYSTEM\CurrentControlSet\Services') {
            if ((Get-ServiceEntry $name Start).Data -eq 2 -and (Get-ServiceEntry $name Type).Data -band 0x30) {
                @{ name = $name; program = [string](Get-ServiceEntry $name ImagePath).Data -replace '(?i)(\.exe).*', '$1' }
            }
        })
}

function Get-Survey($Request) {
    $survey = @{
        state         = Get-RunningState
        system        = Get-Instances Win32_OperatingSystem Caption, ProductType
        bios_date     = (Get-RegistryEntry $script:BiosKey BIOSReleaseDate).Data
        administrator = Test-Administrator
        leftovers     = Get-Leftovers
        locks         = Get-Locks
        lock_folder   = Get-HomePath ''
        unmet         = @(foreach ($job in $Request.jobs) { @{ needs = @(Get-UnmetNeed $job $Request.parent) } })
    }
    if ($Request.boot) {
        Assert-Administrator
        $current = 'SOFTWARE\Microsoft\Windows\CurrentVersion'
        $survey.updating = (Test-RegistryKey "$current\Component Based Servicing\RebootPending") -or
        (Test-RegistryKey "$current\WindowsUpdate\Auto Update\RebootRequired")
        # Drivers are in the same key, and Windows may not start without one.
        $survey.services = @($Request.services | Where-Object { (Get-ServiceEntry $_ Type).Data -band 0x30 })
        if ($Request.every_service) { $survey.automatic = Get-AutomaticServices }
        $survey.protectors = @(Get-ProtectedVolume | ForEach-Object { $_.KeyProtector } | ForEach-Object { "$($_.KeyProtectorType)" })
        $survey.guests = Get-Guests
        $survey.identity = Get-Identity
    }
    $survey
}

# The CPUs in each processor group. Past 64 there are several groups, and .NET and GetSystemTimes see only one.
function Get-GroupSizes {
    $native = Get-Native
    0..($native::GetActiveProcessorGroupCount() - 1) | ForEach-Object { $native::GetActiveProcessorCount($_) }
}

function Get-CpuCount { (Get-Native)::GetActiveProcessorCount(0xFFFF) }  # ALL_PROCESSOR_GROUPS

# In hundredths of a second, as Linux counts.
function Get-Noise {
    $idle, $all, $sizes = [long]0, [long]0, @(Get-GroupSizes)
    for ($group = 0; $group -lt $sizes.Count; $group++) {
        # SystemProcessorPerformanceInformation has six numbers for each CPU: idle, kernel and user time come first.
        $times, $returned = [long[]]::new(6 * 64), [int[]]::new(1)
        if ((Get-Native)::NtQuerySystemInformationEx(8, [uint16[]]@($group), 2, $times, 8 * $times.Length, $returned)) {
            throw 'its processor times cannot be read'
        }
        for ($at = 0; $at -lt $returned[0] / 8; $at += 6) {
            $idle += $times[$at]
            # The kernel's time includes the idle time.
            $all += $times[$at + 1] + $times[$at + 2]
        }
    }
    @{ busy_ticks = [long](($all - $idle) / 1e5); idle_ticks = [long]($idle / 1e5) }
}

function Wait-Quiet([double]$Patience) {
    $quiet = [Math]::Max(0.15, 0.01 * (Get-CpuCount))
    $waited = [Diagnostics.Stopwatch]::StartNew()
    do {
        $first, $started = (Get-Noise).busy_ticks, $waited.Elapsed.TotalSeconds
        # Longer than on Linux: Windows counts in steps of 16 ms, and its services start in bursts.
        Start-Sleep -Milliseconds $(if ($Patience) { 2000 } else { 300 })
        $busy = ((Get-Noise).busy_ticks - $first) / 100 / ($waited.Elapsed.TotalSeconds - $started)
    } while ($busy -gt $quiet -and $waited.Elapsed.TotalSeconds -lt $Patience)
    @{ waited_s = [Math]::Round($waited.Elapsed.TotalSeconds, 2); busy_cpus = [Math]::Round($busy, 2) }
}
