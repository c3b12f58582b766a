# Runs the real module ansible.windows.win_powershell, with Ansible's own Ansible.Basic to check its arguments.
# Ansible's wrapper would compile their C# in every call, which takes several times as long as the call itself.
param([string]$ModulePath, [string]$BasicPath, [string]$Cache)
$ErrorActionPreference = 'Stop'

function Add-CSharpType([string[]]$References, $AnsibleModule) {
    $bytes = [Text.Encoding]::UTF8.GetBytes("$($PSVersionTable.PSVersion) $References")
    $library = "$Cache/$([Convert]::ToHexString([Security.Cryptography.SHA256]::HashData($bytes))).dll"
    if (-not [IO.File]::Exists($library)) {
        $scratch = [IO.Directory]::CreateDirectory("$Cache/$PID").FullName
        $sources = foreach ($code in $References) { (New-Item "$scratch/$(New-Guid).cs" -Value $code).FullName }
        $libraries = @([IO.Directory]::GetFiles("$PSHOME/ref")) + @(
            'System.Management.Automation', 'Newtonsoft.Json', 'System.Diagnostics.EventLog' | ForEach-Object { "$PSHOME/$_.dll" })
        Add-Type -Path $sources -ReferencedAssemblies $libraries -CompilerOptions '-define:CORECLR;UNIX;AMD64' `
            -OutputAssembly "$scratch/made.dll" -IgnoreWarnings -WarningAction SilentlyContinue
        [IO.File]::Move("$scratch/made.dll", $library, $true)
        [IO.Directory]::Delete($scratch, $true)
    }
    $null = [Reflection.Assembly]::LoadFile($library)
}

. "$PSScriptRoot/Runspaces.ps1"
Add-CSharpType ([IO.File]::ReadAllText($BasicPath))
$global:complex_args = ConvertFrom-Json ([Console]::In.ReadToEnd()) -AsHashtable -DateKind String
& $ModulePath
exit $LASTEXITCODE
