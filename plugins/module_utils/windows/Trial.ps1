# One trial on the host: observe, run every workload, observe again.

function Assert-Alive($Shell, $Lasting) {
    foreach ($step in $Lasting) {
        if ($step.Process.HasExited) {
            Wait-Output $step 300
            throw "lost its $($step.What), which $(Get-ExitText $Shell $step)"
        }
    }
}

function Start-Lasting($Job, $Shell, $Lasting) {
    if ($Job.steps.service) { $Lasting.Add((Start-Step $Shell $Job.steps.service) + @{ What = 'service' }) }
    $patience, $waited = [Math]::Min(300.0, $Shell.Timeout), [Diagnostics.Stopwatch]::StartNew()
    while ($Job.steps.ready -and ($failure = (Invoke-Step $Shell $Job.steps.ready).failure)) {
        Assert-Alive $Shell $Lasting
        if ($waited.Elapsed.TotalSeconds -gt $patience) { throw "was not ready within $patience s: its step 'ready' $failure" }
    }
    if ($Job.background) {
        foreach ($worker in 1..$(if ($Job.background.workers) { $Job.background.workers } else { $Shell.Cpus })) {
            $Lasting.Add((Start-Step $Shell $Job.background.command) + @{ What = 'background load' })
        }
        # Or a workload that reports its fastest batch would report one from before the load had started.
        Start-Sleep -Seconds 3
    }
}

function Measure-Runs($Job, $Shell, $Record) {
    for ($number = 0; $number -lt $Job.warmup + $Job.repeats; $number++) {
        Invoke-JobStep $Job before $Shell
        $run = Invoke-Step $Shell $Job.steps.run -KeepOutput:$Job.keep_output
        $Record.runs += @{ warmup = $number -lt $Job.warmup; seconds = $run.seconds; stdout = $run.stdout; stderr = $run.stderr }
        if ($run.failure) { throw $run.failure }
    }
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
