// Keeps every CPU busy, and returns the requests that all of them handle in a second. In C# 5, as Kernels.cs is.
// Workers share no lock and allocate nothing: the garbage collector would stop them all.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Runtime.InteropServices;
using System.Security;
using System.Text;
using System.Threading;

namespace Sidelab
{
    public static class AllCpus
    {
        const int RequestsInBatch = 50, Headers = 100;
        const int WarmUpMilliseconds = 300;
        const ushort AllGroups = 0xFFFF;

        struct GroupAffinity
        {
            public UIntPtr Mask;
            public ushort Group, Reserved1, Reserved2, Reserved3;
        }

        [DllImport("ntdll.dll"), SuppressUnmanagedCodeSecurity]
        static extern int NtQueryTimerResolution(out uint coarsest, out uint finest, out uint current);

        [DllImport("kernel32.dll")]
        static extern ushort GetActiveProcessorGroupCount();

        [DllImport("kernel32.dll")]
        static extern uint GetActiveProcessorCount(ushort group);

        [DllImport("kernel32.dll")]
        static extern IntPtr GetCurrentThread();

        [DllImport("kernel32.dll")]
        static extern bool SetThreadGroupAffinity(IntPtr thread, ref GroupAffinity affinity, IntPtr previous);

        public static string Run(string seconds, string cpus)
        {
            List<GroupAffinity?> places = ListPlaces(int.Parse(cpus, CultureInfo.InvariantCulture));
            long start = Stopwatch.GetTimestamp() + WarmUpMilliseconds * Stopwatch.Frequency / 1000;
            long end = start + (long)(double.Parse(seconds, CultureInfo.InvariantCulture) * Stopwatch.Frequency);
            var rates = new double[places.Count];
            var workers = new Thread[places.Count];
            for (int number = 0; number < workers.Length; number++)
            {
                int own = number;
                workers[own] = new Thread(() => rates[own] = MeasureRate(places[own], start, end));
                workers[own].Start();
            }
            double total = 0;
            for (int number = 0; number < workers.Length; number++)
            {
                workers[number].Join();
                total += rates[number];
            }
            return total.ToString("F2", CultureInfo.InvariantCulture) + " req/s";
        }

        // One for each worker. Past 64 CPUs Windows has several groups, and a thread must be told to leave the first.
        static List<GroupAffinity?> ListPlaces(int cpus)
        {
            ushort groups = GetActiveProcessorGroupCount();
            if (groups == 1 || cpus < GetActiveProcessorCount(AllGroups))
            {
                return new List<GroupAffinity?>(new GroupAffinity?[cpus]);
            }
            var places = new List<GroupAffinity?>();
            for (ushort group = 0; group < groups; group++)
            {
                for (int cpu = 0; cpu < GetActiveProcessorCount(group); cpu++)
                {
                    places.Add(new GroupAffinity { Mask = new UIntPtr(1UL << cpu), Group = group });
                }
            }
            return places;
        }

        static double MeasureRate(GroupAffinity? place, long start, long end)
        {
            GroupAffinity affinity = place.GetValueOrDefault();
            if (place.HasValue && !SetThreadGroupAffinity(GetCurrentThread(), ref affinity, IntPtr.Zero))
            {
                throw new InvalidOperationException("Windows would not move a worker to its CPU");
            }
            var text = new StringBuilder();
            for (int header = 0; header < Headers; header++)
            {
                text.AppendFormat("X-Header-{0}: value {1}\n", header, header * header);
            }
            string request = text.ToString();
            var seen = new Dictionary<int, int>();
            long now, batches = 0;
            do
            {
                HandleBatch(request, seen);
                now = Stopwatch.GetTimestamp();
                batches += now > start ? 1 : 0;
            }
            while (now < end);
            return (double)batches * RequestsInBatch * Stopwatch.Frequency / (now - start);
        }

        static void HandleBatch(string request, Dictionary<int, int> seen)
        {
            uint coarsest, finest, current;
            for (int count = 0; count < RequestsInBatch; count++)
            {
                NtQueryTimerResolution(out coarsest, out finest, out current);
                int hash = 0;
                foreach (char letter in request)
                {
                    if (letter == ':' || letter == '\n')
                    {
                        seen[hash] = count;
                        hash = 0;
                    }
                    hash = unchecked(hash * 31 + letter);
                }
                NtQueryTimerResolution(out coarsest, out finest, out current);
            }
        }
    }
}
