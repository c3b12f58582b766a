# Calls into Windows itself. Declared in memory: Add-Type would start a compiler on a host that is being measured.

function Get-Native {
    if (-not $script:Native) {
        $assembly = [Reflection.Emit.AssemblyBuilder]::DefineDynamicAssembly([Reflection.AssemblyName]'Sidelab', 'Run')
        $type = $assembly.DefineDynamicModule('Sidelab').DefineType('Native', 'Public')
        $imports = @(
            @('ntdll', 'NtQuerySystemInformation', [int], @([int], [byte[]], [int], [int[]])),
            @('ntdll', 'NtQuerySystemInformationEx', [int], @([int], [uint16[]], [int], [long[]], [int], [int[]])),
            @('kernel32', 'GetActiveProcessorGroupCount', [uint16], @()),
            @('kernel32', 'GetActiveProcessorCount', [int], @([uint16])),
            @('kernel32', 'CreateJobObjectW', [IntPtr], @([IntPtr], [IntPtr])),
            @('kernel32', 'SetInformationJobObject', [int], @([IntPtr], [int], [byte[]], [int])),
            @('kernel32', 'QueryInformationJobObject', [int], @([IntPtr], [int], [byte[]], [int], [IntPtr])),
            @('kernel32', 'OpenProcess', [IntPtr], @([int], [int], [int])),
            @('kernel32', 'AssignProcessToJobObject', [int], @([IntPtr], [IntPtr])),
            @('kernel32', 'CloseHandle', [int], @([IntPtr])),
            @('shell32', 'IsUserAnAdmin', [int], @())
        )
        foreach ($each in $imports) {
            $method = $type.DefinePInvokeMethod($each[1], "$($each[0]).dll", 'Public, Static, PinvokeImpl',
                'Standard', $each[2], [Type[]]$each[3], 'Winapi', 'Unicode')
            $method.SetImplementationFlags('PreserveSig')
        }
        $script:Native = $type.CreateType()
    }
    $script:Native
}

# In hexadecimal, or nothing where this Windows lacks the class.
function Get-KernelInformation([int]$Class, [int]$Length) {
    $buffer = [byte[]]::new($Length)
    $returned = [int[]]::new(1)
    $status = '{0:X8}' -f (Get-Native)::NtQuerySystemInformation($Class, $buffer, $Length, $returned)
    if ($status -in 'C0000002', 'C0000003') { return }
    if ($status -ne '00000000') { throw "the kernel answers question $Class with the error 0x$status" }
    [BitConverter]::ToString($buffer, 0, [Math]::Min($Length, [Math]::Max(4, $returned[0]))).Replace('-', '')
}

# The time of the boot, less every correction of the clock since, which would make LastBootUpTime look like a new one.
function Get-BootId {
    $bytes = [byte[]]((Get-KernelInformation 3 48) -split '(..)' -ne '' | ForEach-Object { "0x$_" })
    $id = '{0:x16}' -f ([BitConverter]::ToInt64($bytes, 0) - [BitConverter]::ToInt64($bytes, 32))
    "00000000-0000-0000-$($id.Insert(4, '-'))"
}
