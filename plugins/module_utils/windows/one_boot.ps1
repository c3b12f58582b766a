# Registry values that last one boot. The kernel and the service manager read them only as they start,
# so a start-up task can put the originals back at once.

$script:TrialKey = 'SOFTWARE\SidelabTrial'
$script:TaskName = 'Sidelab'

function Get-ServiceEntry([string]$Service, [string]$Name) {
    Get-RegistryEntry "SYSTEM\CurrentControlSet\Services\$Service" $Name
}

function Read-Journal {
    if ([IO.File]::Exists((Get-HomePath journal.xml))) {
        [Management.Automation.PSSerializer]::Deserialize([IO.File]::ReadAllText((Get-HomePath journal.xml)))
    }
}

function Test-Task { [bool](Get-ScheduledTask -TaskPath '\' -TaskName $script:TaskName -ErrorAction SilentlyContinue) }

function Get-Leftovers {
    , @(
        'journal.xml', 'start.ps1', 'bitlocker.txt' | ForEach-Object { Get-HomePath $_ } | Where-Object { [IO.File]::Exists($_) }
        if (Test-Task) { "the scheduled task $script:TaskName" }
    )
}

function Register-StartUp([double]$Lease) {
    Write-Script (Get-HomePath start.ps1) "Watch-Host $([long][Math]::Ceiling($Lease))"
    $command, $arguments = (Get-PowerShellPath), (Get-ScriptArgument (Get-HomePath start.ps1)) |
        ForEach-Object { [Security.SecurityElement]::Escape($_) }
    # By default a task does not run on battery, runs at low priority, and is ended after three days.
    $null = Register-ScheduledTask -TaskPath '\' -TaskName $script:TaskName -Force -Xml @"
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>Puts back the registry values that Sidelab set for one boot.</Description></RegistrationInfo>
  <Triggers><BootTrigger /></Triggers>
  <Principals><Principal id="System"><UserId>S-1-5-18</UserId><RunLevel>HighestAvailable</RunLevel></Principal></Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>4</Priority>
  </Settings>
  <Actions Context="System"><Exec><Command>$command</Command><Arguments>$arguments</Arguments></Exec></Actions>
</Task>
"@
}

# The task and the journal go last, so that whatever interrupts this, the next start-up does it again.
function Undo-Journal {
    $journal = Read-Journal
    if ($journal) {
        if ($journal.BootId -ne (Get-BootId) -and -not (Test-RegistryKey $script:TrialKey)) {
            $off = @($journal.Hold | Where-Object { (Get-ServiceEntry $_ Start).Data -eq 4 })
            Set-VolatileText $script:TrialKey Trial (ConvertTo-Text @{ token = $journal.Trial; found = Get-Switches; off = $off })
        }
        # A value that could not be written needs no undoing, and must not stand in the way.
        foreach ($entry in $journal.Originals) {
            $now = Get-RegistryEntry $entry.Path $entry.Name
            if ($now.Kind -ne $entry.Kind -or "$($now.Data)" -cne "$($entry.Data)") { Set-RegistryEntry $entry }
        }
        [IO.File]::Delete((Get-HomePath journal.xml))
    }
    # This leaves a running task running.
    if (Test-Task) { Unregister-ScheduledTask -TaskPath '\' -TaskName $script:TaskName -Confirm:$false }
    [IO.File]::Delete((Get-HomePath start.ps1))
}

function Stop-Watchdog {
    # A trial's boot keeps the one that it started with, for the reboot that is still owed.
    $journal = Read-Journal
    if ($journal -and $journal.BootId -eq (Get-BootId) -and (Test-Task)) {
        Stop-ScheduledTask -TaskPath '\' -TaskName $script:TaskName
    }
}

function Set-NextBoot($Request) {
    $wanted = @(
        foreach ($value in $Request.values) {
            @{ Path = $script:SwitchKeys[$value.name]; Name = $value.name; Kind = 'DWord'; Data = [int]$value.data }
        }
        foreach ($service in $Request.hold) {
            $entry = Get-ServiceEntry $service Start
            if ($entry.Kind) { $entry.Data = 4; $entry }
        }
    )
    $journal = @{
        Trial     = [string]$Request.trial
        BootId    = Get-BootId
        Hold      = [string[]]@($Request.hold)
        Originals = @($wanted | ForEach-Object { Get-RegistryEntry $_.Path $_.Name })
    }
    try {
        Write-Whole (Get-HomePath journal.xml) ([Management.Automation.PSSerializer]::Serialize($journal, 5))
        Register-StartUp $Request.lock.lease_s
        foreach ($entry in $wanted) { Set-RegistryEntry $entry }
        # In this boot too: values that are set and never booted must not wait for some later restart.
        if ($Request.lock) { Start-ScheduledTask -TaskPath '\' -TaskName $script:TaskName }
    }
    catch {
        Undo-Journal
        throw
    }
}

function Invoke-BootRequest($Request) {
    $arming = $Request.state -ne 'absent'
    if ($arming -and ($ban = Get-ScriptBan)) { throw $ban }
    $left = @((Get-Leftovers) | Where-Object { $_ -ne (Get-HomePath bitlocker.txt) })
    if (-not $Request.dry_run) {
        try { Update-Lock $Request.lock }
        catch [Threading.SynchronizationLockException] {
            # A lock that has vanished must not stop the way back.
            if ($arming -or (Request-Lock $Request.lock 0 @())) { throw }
        }
        Invoke-Alone {
            Stop-Watchdog
            Undo-Journal
            if ($arming) { Set-NextBoot $Request }
        }
    }
    @{ changed = $arming -or [bool]$left; boot_id = Get-BootId; in_trial_boot = Test-RegistryKey $script:TrialKey }
}

function Test-StartUpDue {
    $journal = Invoke-Patiently 10 { Read-Journal }
    $journal -and $journal.BootId -ne (Get-BootId)
}

# The controller may get in before the task has run. It is not done here instead: the task is also the watchdog.
function Wait-StartUp([double]$Patience) {
    $waited = [Diagnostics.Stopwatch]::StartNew()
    while ((Test-StartUpDue) -and $waited.Elapsed.TotalSeconds -lt $Patience) { Start-Sleep -Milliseconds 200 }
}

# The start-up task. With a lease it stays, and takes the host back to stock once no lock on it is renewed any more.
function Watch-Host([long]$Lease) {
    try { Invoke-Alone { if ((Test-StartUpDue) -or -not (Read-Journal)) { Undo-Journal } } }
    catch {
        # It is tried again below.
        if (-not $Lease) { throw }
    }
    if (-not $Lease) { return }
    $left = $Lease
    while ($left -gt 0) {
        Start-Sleep -Seconds ([Math]::Ceiling([Math]::Min([Math]::Min($left, $Lease), 86400.0)))
        $left = 0.0
        foreach ($lock in Invoke-Patiently 60 { (Get-Locks) | Write-Output }) { $left = [Math]::Max($left, $lock.left_s) }
    }
    Invoke-Alone { Undo-Journal }
    # A flash must not be interrupted.
    Wait-Spool (Get-HomePath flash)
    if (Test-RegistryKey $script:TrialKey) { shutdown.exe /r /t 1 /d p:0:0 /c 'Sidelab: the controller has gone' }
}
