# One trial on the host: observe, run every workload, observe again.

function Assert-Alive($Shell, $Lasting) {
    foreach ($step in $Lasting) {
        if ($step.Process.HasExited) {
            $null = Wait-Output $step 300
            throw "lost its $($step.What), which $(Get-ExitText $Shell $step)"
        }
    }
}

function Add-Lasting($Lasting, $Shell, [string]$What, [string]$Command) {
    $step = Start-Step $Shell $Command
    $step.What = $What
    $Lasting.Add($step)
}

function Start-Lasting($Job, $Shell, $Lasting) {
    if ($Job.steps.service) { Add-Lasting $Lasting $Shell service $Job.steps.service }
    $patience, $waited = [Math]::Min(300.0, $Shell.Timeout), [Diagnostics.Stopwatch]::StartNew()
    while ($Job.steps.ready -and ($failure = (Invoke-Step $Shell $Job.steps.ready).failure)) {
        Assert-Alive $Shell $Lasting
        if ($waited.Elapsed.TotalSeconds -gt $patience) { throw "was not ready within $patience s: its step 'ready' $failure" }
    }
    if ($Job.background) {
        foreach ($worker in 1..$(if ($Job.background.workers) { $Job.background.workers } else { $Shell.Cpus })) {
            Add-Lasting $Lasting $Shell 'background load' $Job.background.command
        }
        # So that the load is running before the first run starts.
        Start-Sleep -Seconds 3
    }
}

# In ticks of 10 ms: all the time of all CPUs, and the CPU time of every step so far but the background load.
function Get-Usage {
    $noise, $own = (Get-Noise), $script:StoppedCpuTime
    foreach ($step in $script:LiveSteps) { if ($step.What -ne 'background load') { $own += Get-CpuTime $step } }
    @{ host_ticks = $noise.busy_ticks + $noise.idle_ticks; own_ticks = [long]($own / 1e5) }
}

function Measure-Runs($Job, $Shell, $Record) {
    $usage, $kept = @{ host_ticks = 0; own_ticks = 0 }, 0
    for ($number = 0; $number -lt $Job.warmup + $Job.repeats; $number++) {
        Invoke-JobStep $Job before $Shell
        $warmup, $before = ($number -lt $Job.warmup), (Get-Usage)
        $run = Invoke-Step $Shell $Job.steps.run -KeepOutput:($Job.keep_output -and -not $warmup)
        $after = Get-Usage
        foreach ($name in 'host_ticks', 'own_ticks') { $usage[$name] += $after[$name] - $before[$name] }
        $Record.runs += @{ warmup = $warmup; seconds = $run.seconds; stdout = $run.stdout; stderr = $run.stderr }
        if ($run.failure) { throw $run.failure }
        $kept += $run.stdout.Length + $run.stderr.Length
        if ($kept -gt 128MB) {
            $Record.runs = @()
            throw 'printed more than 128 MiB in its repeats together. Send what is not needed to $null'
        }
    }
    $Record.usage = $usage
}

# Set up, serve, load, run, and always tear down.
function Measure-Job($Job, $Shell) {
    $Shell.Pin = $Shell.PinOfRun
    $record = @{ runs = @(); failure = $null; cpus = $Shell.Cpus }
    $leftovers, $lasting = [Collections.Generic.List[object]]::new(), [Collections.Generic.List[object]]::new()
    try {
        Invoke-JobStep $Job setup $Shell $leftovers
        Start-Lasting $Job $Shell $lasting
        $record.noise_before = Get-Noise
        try { Measure-Runs $Job $Shell $record }
        finally {
            $record.noise_after = Get-Noise
            # A dead server explains a failed run better than the run can.
            Assert-Alive $Shell $lasting
        }
    }
    catch { $record.failure = $_.Exception.Message }
    foreach ($step in $lasting) { Remove-Step $step }
    try { Invoke-JobStep $Job teardown $Shell }
    catch { if (-not $record.failure) { $record.failure = $_.Exception.Message } }
    foreach ($step in $leftovers) { Remove-Step $step }
    $record
}

function Get-LooseService([string[]]$Names, $Trial) {
    $Names | Where-Object { $_ -and ($_ -notin $Trial.off -or "$((Get-Service -Name $_).Status)" -ne 'Stopped') }
}

function Measure-Trial($Request) {
    try {
        $trial = if ($noted = (Get-RegistryEntry $script:TrialKey Trial).Data) { ConvertFrom-Json $noted }
        $wrongBoot = $Request.after_boot -and $trial.token -cne $Request.trial
        $record = @{ workloads = @(); not_held = @(if (-not $wrongBoot) { Get-LooseService $Request.hold $trial }) }
        # The proof will say what is wrong, and hours of workloads would be wasted.
        $measuring = -not ($wrongBoot -or $record.not_held)
        if ($measuring) { $record.settled = Wait-Quiet $(if ($Request.after_boot) { $Request.settle_s } else { 0 }) }
        $record.before = Get-RunningState
        $position = 0
        foreach ($job in $Request.jobs | Where-Object { $measuring }) {
            $shell = Get-Shell $job (Get-WorkPath $Request workloads, $job.key) (Get-JobSecret ($position++))
            $record.workloads += Measure-Job $job $shell
        }
        $record.after = Get-RunningState
        @{ measured = $record }
    }
    finally {
        # From here the lease runs, whether or not the controller is still there.
        $null = Get-Outcome { Update-Lock $Request.lock; @{} }
    }
}

function Invoke-MeasureRequest($Request) {
    Update-Lock $Request.lock $Request.limit_s
    $folder = Get-WorkPath $Request spool, $Request.trial
    if ($Request.collect_only -and -not [IO.Directory]::Exists($folder)) { return @{ measured = $null } }
    if ($Request.boot_id -and $Request.boot_id -ne (Get-BootId) -and -not [IO.File]::Exists("$folder/result.json")) {
        throw 'the host rebooted by itself before the workloads had ended'
    }
    Wait-StartUp $Request.start_up_s
    Clear-Spools (Get-WorkPath $Request) $Request.trial
    Start-Once $folder Measure-Trial $Request
    try { Receive-Spool $folder $Request.limit_s }
    finally { Update-Lock $Request.lock }
}

function Invoke-ChecksRequest($Request) {
    if ($Request.boot_id -ne (Get-BootId)) { throw 'the host has rebooted since the trial' }
    Update-Lock $Request.lock $Request.limit_s
    $results = foreach ($check in $Request.checks) {
        $folder = [IO.Path]::Combine([IO.Path]::GetTempPath(), "sidelab-check-$([IO.Path]::GetRandomFileName())")
        $null = [IO.Directory]::CreateDirectory($folder)
        try {
            foreach ($file in $check.files) {
                $path = [IO.Path]::Combine($folder, $file.name)
                $null = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($path))
                [IO.File]::WriteAllBytes($path, [Convert]::FromBase64String($file.content))
            }
            Invoke-Step @{ Folder = $folder; Scratch = $folder; Variables = $Request.env; Timeout = $check.timeout_s } $check.command
        }
        finally { Remove-Tree $folder }
    }
    Update-Lock $Request.lock
    @{ checks = @($results) }
}
