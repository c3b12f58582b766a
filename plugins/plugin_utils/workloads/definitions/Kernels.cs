// The small workloads on Windows, in the C# 5 that Windows PowerShell 5.1 compiles with nothing installed.
// Each reports the mean of many short batches, and the fastest, for the reasons given in batches.py.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.IO.Pipes;
using System.Runtime.InteropServices;
using System.Security;
using System.Text;

namespace Sidelab
{
    public static class Kernels
    {
        const double TurnSeconds = 0.015;
        const int MostCpus = 4;

        // It has no shortcut in user mode, and does almost nothing in the kernel.
        [DllImport("ntdll.dll"), SuppressUnmanagedCodeSecurity]
        static extern int NtQueryTimerResolution(out uint coarsest, out uint finest, out uint current);

        // The clock ticks every 100 ns, so each batch lasts a thousand ticks or more.
        public static string SystemCall(string seconds)
        {
            const int Calls = 2000;
            return TimeBatches(seconds, Calls, null, delegate
            {
                uint coarsest, finest, current;
                for (int call = 0; call < Calls; call++)
                {
                    NtQueryTimerResolution(out coarsest, out finest, out current);
                }
            });
        }

        public static string Compute(string seconds)
        {
            const int Steps = 20000;
            var keys = new int[Steps];
            var table = new Dictionary<int, int>();
            for (int step = 0; step < Steps; step++)
            {
                keys[step] = step * step % 251;
                table[keys[step]] = 0;
            }
            return TimeBatches(seconds, Steps, null, delegate
            {
                foreach (int key in keys)
                {
                    table[key] ^= key;
                }
            });
        }

        // Two processes, not threads: some mitigations act only when the address space changes.
        public static string ContextSwitch(string seconds)
        {
            const int RoundTrips = 50;
            using (var ping = new AnonymousPipeServerStream(PipeDirection.Out, HandleInheritability.Inheritable))
            using (var pong = new AnonymousPipeServerStream(PipeDirection.In, HandleInheritability.Inheritable))
            using (Process partner = StartPartner(ping.GetClientHandleAsString(), pong.GetClientHandleAsString()))
            {
                ping.DisposeLocalCopyOfClientHandle();
                pong.DisposeLocalCopyOfClientHandle();
                var message = new byte[1];
                return TimeBatches(seconds, 2 * RoundTrips, partner, delegate
                {
                    for (int trip = 0; trip < RoundTrips; trip++)
                    {
                        ping.Write(message, 0, 1);
                        if (pong.Read(message, 0, 1) != 1)
                        {
                            throw new IOException("the other process has ended");
                        }
                    }
                });
            }
        }

        public static void Answer(string pingHandle, string pongHandle)
        {
            using (var ping = new AnonymousPipeClientStream(PipeDirection.In, pingHandle))
            using (var pong = new AnonymousPipeClientStream(PipeDirection.Out, pongHandle))
            {
                var message = new byte[1];
                while (ping.Read(message, 0, 1) == 1)
                {
                    pong.Write(message, 0, 1);
                }
            }
        }

        static Process StartPartner(string pingHandle, string pongHandle)
        {
            string script = string.Format(
                "[void][Reflection.Assembly]::LoadFrom((Join-Path $env:SIDELAB_DIR Kernels.dll)); "
                + "[Sidelab.Kernels]::Answer('{0}', '{1}')", pingHandle, pongHandle);
            string encoded = Convert.ToBase64String(Encoding.Unicode.GetBytes(script));
            var start = new ProcessStartInfo(
                Environment.GetEnvironmentVariable("SIDELAB_POWERSHELL"),
                "-NoProfile -NonInteractive -EncodedCommand " + encoded);
            start.UseShellExecute = false;
            return Process.Start(start);
        }

        // Takes turns on a few CPUs, in case one is disturbed.
        static string TimeBatches(string seconds, int operations, Process partner, Action batch)
        {
            Process own = Process.GetCurrentProcess();
            var cpus = new List<IntPtr>();
            long allowed = own.ProcessorAffinity.ToInt64();
            for (int cpu = 0; cpu < 64 && cpus.Count < MostCpus; cpu++)
            {
                if ((allowed >> cpu & 1) == 1)
                {
                    cpus.Add(new IntPtr(1L << cpu));
                }
            }
            long fastest = long.MaxValue, total = 0, count = 0;
            double turns = Math.Max(1, double.Parse(seconds, CultureInfo.InvariantCulture) / TurnSeconds);
            for (int turn = 0; turn < turns; turn++)
            {
                own.ProcessorAffinity = cpus[turn % cpus.Count];
                if (partner != null)
                {
                    partner.ProcessorAffinity = cpus[turn % cpus.Count];
                }
                // Not timed: it pays for the move to this CPU. The first also waits for the compiler and the partner.
                batch();
                long ended = Stopwatch.GetTimestamp();
                long deadline = ended + (long)(TurnSeconds * Stopwatch.Frequency);
                while (ended < deadline)
                {
                    long started = ended;
                    batch();
                    ended = Stopwatch.GetTimestamp();
                    fastest = Math.Min(fastest, ended - started);
                    total += ended - started;
                    count++;
                }
            }
            double nanoseconds = 1e9 / Stopwatch.Frequency / operations;
            return string.Format(
                CultureInfo.InvariantCulture, "mean: {0:F4} ns\nfastest batch:\n{1:F4} ns",
                total * nanoseconds / count, fastest * nanoseconds);
        }
    }
}
