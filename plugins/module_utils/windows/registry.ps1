# Values under HKEY_LOCAL_MACHINE, each with its type, so that whatever was there can be put back.

function Get-RegistryRoot { [Microsoft.Win32.Registry]::LocalMachine }

# Kind is empty for a value that is absent.
function Get-RegistryEntry([string]$Path, [string]$Name) {
    $entry = @{ Path = $Path; Name = $Name; Kind = ''; Data = $null }
    $key = (Get-RegistryRoot).OpenSubKey($Path, $false)
    if ($key) {
        try {
            $entry.Data = $key.GetValue($Name, $null, [Microsoft.Win32.RegistryValueOptions]::DoNotExpandEnvironmentNames)
            if ($null -ne $entry.Data) { $entry.Kind = [string]$key.GetValueKind($Name) }
        }
        finally { $key.Close() }
    }
    $entry
}

function Set-RegistryEntry($Entry) {
    $key = (Get-RegistryRoot).OpenSubKey($Entry.Path, $true)
    if (-not $key) {
        # A service that was uninstalled since has nothing to be put back.
        return
    }
    try {
        if ($Entry.Kind) {
            $types = @{ DWord = [int]; QWord = [long]; String = [string]; ExpandString = [string]; MultiString = [string[]] }
            $type = if ($types[$Entry.Kind]) { $types[$Entry.Kind] } else { [byte[]] }
            $data = [Management.Automation.LanguagePrimitives]::ConvertTo($Entry.Data, $type)
            $key.SetValue($Entry.Name, $data, [Microsoft.Win32.RegistryValueKind]$Entry.Kind)
        }
        else { $key.DeleteValue($Entry.Name, $false) }
        # Or a reset in the next few seconds would lose it.
        $key.Flush()
    }
    finally { $key.Close() }
}

function Get-RegistryChild([string]$Path) {
    $key = (Get-RegistryRoot).OpenSubKey($Path, $false)
    if ($key) {
        try { $key.GetSubKeyNames() } finally { $key.Close() }
    }
}

function Test-RegistryKey([string]$Path) {
    $key = (Get-RegistryRoot).OpenSubKey($Path, $false)
    if ($key) { $key.Close() }
    [bool]$key
}

# A volatile key lasts exactly as long as the kernel that it was made under.
function Set-VolatileText([string]$Path, [string]$Name, [string]$Text) {
    $writable = [Microsoft.Win32.RegistryKeyPermissionCheck]::ReadWriteSubTree
    $key = (Get-RegistryRoot).CreateSubKey($Path, $writable, [Microsoft.Win32.RegistryOptions]::Volatile)
    try { $key.SetValue($Name, $Text, [Microsoft.Win32.RegistryValueKind]::String) } finally { $key.Close() }
}
