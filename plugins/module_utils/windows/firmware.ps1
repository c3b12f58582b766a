# The BIOS through its vendor's own tools, and BitLocker, which would take a changed one for an attack.

function Get-ProtectedVolume {
    # A server has these commands only with the feature, without which nothing is encrypted.
    if (Get-Command Get-BitLockerVolume -ErrorAction SilentlyContinue) {
        Get-BitLockerVolume | Where-Object { "$($_.VolumeType)" -eq 'OperatingSystem' -and "$($_.ProtectionStatus)" -eq 'On' }
    }
}

# With a count, Windows protects the key again by itself if nobody comes back to do so.
function Suspend-Protection([int]$Reboots) {
    Invoke-Alone {
        $note = Get-HomePath bitlocker.txt
        $volume = if ([IO.File]::Exists($note)) { [IO.File]::ReadAllText($note) } else { (Get-ProtectedVolume).MountPoint }
        if (-not $volume) { return }
        Write-Whole $note $volume
        # A second change gets the whole count again.
        if (-not (Get-ProtectedVolume)) { $null = Resume-BitLocker -MountPoint $volume }
        $null = Suspend-BitLocker -MountPoint $volume -RebootCount $Reboots
        if (Get-ProtectedVolume) { throw "BitLocker on $volume could not be suspended, so the BIOS is left alone" }
    }
}

# Only what we suspended.
function Resume-Protection {
    Invoke-Alone {
        $note = Get-HomePath bitlocker.txt
        if (-not [IO.File]::Exists($note)) { return }
        $volume = [IO.File]::ReadAllText($note)
        if (-not (Get-ProtectedVolume)) { $null = Resume-BitLocker -MountPoint $volume }
        if (-not (Get-ProtectedVolume)) { throw "BitLocker on $volume is still suspended. Run Resume-BitLocker there" }
        [IO.File]::Delete($note)
    }
}

function Invoke-VendorTool([string]$Command, [string[]]$Variables, [switch]$Unbound) {
    $shell = @{
        Folder    = [IO.Path]::GetTempPath()
        Scratch   = [IO.Path]::GetTempPath()
        Variables = $Variables
        Secrets   = Get-JobSecret 0
        Timeout   = if ($Unbound) { 0 } else { 600 }
        Unbound   = $Unbound
    }
    Invoke-Step $shell $Command -KeepOutput
}

# With no time limit and in no job: some firmware is written here and now, and must not be interrupted.
function Install-Firmware($Request) {
    $image = [IO.Path]::Combine((Get-HomePath flash), $Request.image_name)
    Copy-Item -LiteralPath $Request.image -Destination $image
    if ((Get-FileHash -LiteralPath $image -Algorithm SHA256).Hash -ne $Request.sha256) { return @{ damaged = $true } }
    @{ tool = Invoke-VendorTool $Request.flash "SIDELAB_IMAGE=$image" -Unbound }
}

function Invoke-FirmwareRequest($Request) {
    Assert-Administrator
    $flash = Get-HomePath flash
    Wait-Spool $flash
    Remove-Tree $flash
    if ($Request.suspend) { Suspend-Protection $Request.suspend }
    if ($Request.resume) { Resume-Protection }
    $result = @{ state = Get-RunningState; identity = Get-Identity; written = @() }
    foreach ($setting in $Request.settings) {
        $result.written += Invoke-VendorTool $Request.write "SIDELAB_NAME=$($setting.name)", "SIDELAB_VALUE=$($setting.value)"
        if ($result.written[-1].failure) { break }
    }
    if ($Request.read) { $result.read = Invoke-VendorTool $Request.read }
    if ($Request.image) {
        Start-Once $flash Install-Firmware $Request
        $result.flashed = (Receive-Spool $flash).spooled
    }
    $result
}
