# One run on a host at a time. A lock is a file that names its holder, and its modification time is its expiry.

function Get-Locks {
    , @(if ([IO.Directory]::Exists((Get-HomePath ''))) {
            foreach ($path in [IO.Directory]::GetFiles((Get-HomePath ''), 'sidelab-lock-*.json')) {
                $left = ([IO.File]::GetLastWriteTimeUtc($path) - [DateTime]::UtcNow).TotalSeconds
                @{ path = $path; holder = [IO.File]::ReadAllText($path); left_s = [Math]::Max(0.0, $left) }
            }
        })
}

# One run may know a machine by several names, unless it reboots it.
function Test-Conflict([string]$Ours, [string]$Theirs) {
    $one, $other = (ConvertFrom-Json $Ours), (ConvertFrom-Json $Theirs)
    $aliases = $one.run -ceq $other.run -and $one.host -cne $other.host
    $Ours -cne $Theirs -and -not ($aliases -and -not $one.reboots -and -not $other.reboots)
}

function Set-Expiry($Lock, [double]$Busy) {
    [IO.File]::SetLastWriteTimeUtc((Get-HomePath $Lock.name), [DateTime]::UtcNow.AddSeconds($Lock.lease_s + $Busy))
}

function Get-OwnLock($Lock) {
    (Get-Locks) | Where-Object { $_.path -eq (Get-HomePath $Lock.name) -and $_.holder -ceq $Lock.holder }
}

function Update-Lock($Lock, [double]$Busy = 0) {
    if (-not $Lock) { return }
    Invoke-Alone {
        $ours = Get-OwnLock $Lock
        $others = @((Get-Locks) | Where-Object { $_.left_s -and (Test-Conflict $Lock.holder $_.holder) })
        if (-not $ours -or ($others -and -not $ours.left_s)) {
            $lost = 'this run no longer holds its lock: another run or the playbook sidelab.fleet.restore has taken it'
            throw [Threading.SynchronizationLockException]::new($lost)
        }
        Set-Expiry $Lock $Busy
    }
}

# Returns the locks that are in the way, if any.
function Request-Lock($Lock, [double]$Busy, [string[]]$Dead) {
    Invoke-Alone {
        $others = @((Get-Locks) | Where-Object { Test-Conflict $Lock.holder $_.holder })
        $live = @($others | Where-Object { $_.left_s -and (ConvertFrom-Json $_.holder).id -cnotin $Dead })
        if ($live) { return $live }
        foreach ($other in $others) { [IO.File]::Delete($other.path) }
        Write-Whole (Get-HomePath $Lock.name) $Lock.holder
        Set-Expiry $Lock $Busy
    }
}

function Invoke-LockRequest($Request) {
    $inTheWay = @()
    switch ($Request.state) {
        taken { $inTheWay = @(Request-Lock $Request.lock $Request.busy_s $Request.dead) }
        renewed { Update-Lock $Request.lock $Request.busy_s }
        absent { Invoke-Alone { Get-OwnLock $Request.lock | ForEach-Object { [IO.File]::Delete($_.path) } } }
        broken { Invoke-Alone { (Get-Locks) | ForEach-Object { [IO.File]::Delete($_.path) } } }
    }
    $touched = $Request.state -eq 'taken' -and ((Test-RegistryKey $script:TrialKey) -or [bool](Get-Leftovers))
    @{ changed = -not $inTheWay; in_the_way = $inTheWay; guests = Get-Guests; touched = $touched }
}
