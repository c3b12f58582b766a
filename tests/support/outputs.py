"""Small result files in the shapes that other tools write, with made-up figures."""

import itertools
import json
from datetime import datetime, timedelta

RULE = "-" * 40
_LOGS = itertools.count(1)


def crystaldiskmark(random=40.0, drive="C"):
    return f"""{RULE}
CrystalDiskMark 8.0.4 x64 (C) 2007-2021 hiyohiyo
{RULE}
* MB/s = 1,000,000 bytes/s [SATA/600 = 600,000,000 bytes/s]

[Read]
  SEQ    1MiB (Q=  8, T= 1):  3500.125 MB/s [   3338.0 IOPS] <  2394.50 us>
  RND    4KiB (Q=  1, T= 1): {random:9.3f} MB/s [{random / 0.004096:9.1f} IOPS] <   102.25 us>

[Write]
  SEQ  128KiB (Q= 32, T= 1):   900.500 MB/s [   6870.3 IOPS] <  4650.00 us>
  RND    4KiB (Q= 32, T=16):     0.000 MB/s [      0.0 IOPS] <     0.00 us>

[Mix] Read 70%/Write 30%
  RND    4KiB (Q=  1, T= 1):    55.250 MB/s [  13488.8 IOPS] <    74.00 us>

Profile: Default
   Test: 1 GiB (x5) [{drive}: 40% (190/476GiB)]
   Date: 2024/02/03 10:11:12
"""


def old_crystaldiskmark(version, *lines):
    return "\n".join([f"CrystalDiskMark {version} x64", *lines, "  Test : 1024 MiB [D: 1.0% (1.0/100.0 GiB)] (x5)\n"])


def diskspd_text(block="4KiB", unit="MiB/s"):
    def table(part, mib, iops, latency):
        cells = f"{iops * 40960} | {iops * 10} | {mib:.2f} | {iops:.2f} | {latency:.3f} | 0.100"
        heading = f"thread | bytes | I/Os | {unit} | I/O per s | AvgLat | LatStdDev | file"
        return f"{part} IO\n{heading}\n{RULE}\n  0 | {cells} | t.dat (1GiB)\n{RULE}\ntotal:  {cells}\n"

    return f"""Command Line: diskspd -b4K -r -o8 -t2 -w25 -L t.dat

Input parameters:

\ttimespan:   1
\tmeasuring latency
\tpath: 't.dat'
\t\tperforming mix test (read/write ratio: 75/25)
\t\tblock size: {block}
\t\tusing random I/O (alignment: {block})
\t\tnumber of outstanding I/O operations per thread: 8
\t\tthreads per file: 2

Results for timespan 1:
actual test time:\t10.00s
thread count:\t\t2

{table("Total", 40, 10240, 1.5)}
{table("Read", 30, 7680, 1)}
{table("Write", 10, 2560, 3)}
total:
  %-ile |  Read (ms) | Write (ms) | Total (ms)
    min |      0.100 |      0.200 |      0.100
    max |      5.000 |      9.000 |      9.000
"""


_THREAD = """<Thread><Target><BytesCount>209715200</BytesCount><IOCount>51200</IOCount>
<ReadBytes>157286400</ReadBytes><ReadCount>38400</ReadCount>
<WriteBytes>52428800</WriteBytes><WriteCount>12800</WriteCount></Target></Thread>"""
DISKSPD_XML = f"""<Results>
<System><ComputerName>PC</ComputerName></System>
<Profile><TimeSpans><TimeSpan><RequestCount>0</RequestCount><Targets><Target><Path>t.dat</Path>
<BlockSize>4096</BlockSize><Random>4096</Random><RequestCount>8</RequestCount><WriteRatio>25</WriteRatio>
</Target></Targets></TimeSpan></TimeSpans></Profile>
<TimeSpan><TestTimeSeconds>10.00</TestTimeSeconds>
<Latency><AverageReadMilliseconds>1.000</AverageReadMilliseconds>
<AverageWriteMilliseconds>3.000</AverageWriteMilliseconds>
<AverageTotalMilliseconds>1.500</AverageTotalMilliseconds></Latency>
{_THREAD * 2}</TimeSpan>
</Results>
"""


def fio_job(name, way="read", kib=4000, error=0, old=False):
    def flow(rate):
        if old:
            return {"io_bytes": rate * 5, "bw": rate, "iops": rate // 4, "runtime": 5000, "clat": {"mean": 250.0}}
        new = {"bw_bytes": rate * 1024, "clat_ns": {"mean": 250000.0}}
        return {"io_bytes": rate * 5120, "bw": rate, "iops": rate / 4, "runtime": 5000, **new}

    flows = {each: flow(kib * (each == way)) for each in ("read", "write", "trim")}
    return {"jobname": name, "groupid": 0, "error": error, **flows}


def fio(*jobs, at_ms=10**6):
    return json.dumps({"fio version": "fio-3.33", "timestamp_ms": at_ms, "jobs": jobs}, indent=2) + "\n"


def geekbench(version="6.2.1"):
    return f"""Geekbench {version} Pro : https://www.geekbench.com/

Memory Information
  Size                          16

Single-Core
  Running HTML5 Browser
  HTML5 Browser                  1510           30.9 pages/sec

Multi-Core
  HTML5 Browser                  6100          124.9 pages/sec

Benchmark Summary
  Single-Core Score             1500
    Integer Score                 1490
  Multi-Core Score              6000
    Integer Score                 5900
"""


def geekbench_json(**changes):
    sections = [
        {"name": name, "score": score, "workloads": [{"name": "HTML5 Browser", "score": test}]}
        for name, score, test in (("Single-Core", 1500, 1510), ("Multi-Core", 6000, 6100))
    ]
    return json.dumps({"document_version": 6, "version": "Geekbench 6.2.1", "sections": sections, **changes})


def phoronix(*results, kernels=None):
    """Each result is a description, a scale, and a value by system. None is a failure."""

    def entry(system, value):
        details = '{"error":"It ran out of memory."}' if value is None else ""
        return f"<Entry><Identifier>{system}</Identifier><Value>{value or ''}</Value><JSON>{details}</JSON></Entry>"

    systems = "".join(
        f"<System><Identifier>{name}</Identifier><Software>Kernel: {(kernels or {}).get(name, 6)}</Software></System>\n"
        for name in results[0][2]
    )
    body = "".join(
        f"<Result><Identifier>pts/crypt-1.2.3</Identifier><Title>Crypt</Title><Description>{text}</Description>"
        f"<Scale>{scale}</Scale><Proportion>{'LIB' if scale == 'Seconds' else 'HIB'}</Proportion>"
        "<DisplayFormat>BAR_GRAPH</DisplayFormat>"
        f"<Data>{''.join(map(entry, values, values.values()))}</Data></Result>\n"
        for text, scale, values in results
    )
    return f'<?xml version="1.0"?>\n<PhoronixTestSuite>\n{systems}{body}</PhoronixTestSuite>\n'


def hyperfine(*commands, code=0):
    runs = {"mean": 0.5, "median": 0.25, "times": [0.25, 0.25, 1.0], "exit_codes": [0, 0, code]}
    return json.dumps({"results": [{"command": command, **runs} for command in commands]}, indent=2)


def factorio(*runs, checksum=77):
    """Each run is its ticks' times in nanoseconds. No two logs are the same file, as no two real ones are."""
    started = datetime(2024, 1, 2) + timedelta(minutes=next(_LOGS))
    lines = [f"   0.000 {started}; Factorio 1.1.100 (build 1, linux64, headless)"]
    for run in runs:
        ms = [time / 1e6 for time in run]
        lines += [
            "   0.400 Loading map /saves/belts.zip: 1000 bytes.",
            f"  Performed {len(run)} updates in {sum(ms):.3f} ms",
            f"  avg: {sum(ms) / len(ms):.3f} ms, min: {min(ms):.3f} ms, max: {max(ms):.3f} ms",
            f"  checksum: {checksum}",
        ]
    for number, run in enumerate(runs, 1):
        lines += [f"run {number}:", "tick,timestamp,gameUpdate,wholeUpdate,"]
        lines += [f"t{tick},{tick},5,{time}," for tick, time in enumerate(run)]
    return "\n".join([*lines, "   9.000 Goodbye\n"])


def fio_text(name="a", bs=4096, depth=1, iops="1000"):
    """The default output of a job that reads 5,000 blocks in 5 seconds."""
    plan = f"rw=randread, bs=(R) {bs}B-{bs}B, (W) {bs}B-{bs}B, (T) {bs}B-{bs}B, ioengine=psync, iodepth={depth}"
    return f"""{name}: (g=0): {plan}
fio-3.33
Starting 1 process

{name}: (groupid=0, jobs=1): err= 0: pid=7: Sat Feb  3 10:11:12 2024
  read: IOPS={iops}, BW=3.9MiB/s (4.1MB/s)(19.5MiB/5000msec)
    clat (nsec): min=100, max=900000, avg=250000.00, stdev=10.00
     issued rwts: total=5000,0,0,0 short=0,0,0,0 dropped=0,0,0,0

Run status group 0 (all jobs):
   READ: bw=3.9MiB/s (4.1MB/s), 3.9MiB/s-3.9MiB/s (4.1MB/s-4.1MB/s), io=19.5MiB (20.5MB), run=5000-5000msec
"""


def fio_terse(name="a", version=3):
    def direction(kib):
        fields = [kib * 5, kib, kib // 4, 5000, 0, 0, 0.0, 0.0, 1, 900, 250.0, 10.0, *["0%=0"] * 20, *[0] * 9]
        return fields + [0] * (6 if version == 5 else 0)

    idle = direction(0) * (1 if version == 3 else 2)
    fields = [version, "fio-3.33", name, 0, 0, *direction(4000), *idle, "1.0%", "2.0%", 5, 0, 9, *["0.0%"] * 29]
    return ";".join(map(str, fields)) + "\n"


def hyperfine_2(*times, code=0, **fields):
    runs = [{"time_wall_clock": {"value": time, "unit": "second"}, "exit_code": code} for time in times]
    result = {"command": "make", "measurements": runs, "summary": {}, **fields}
    return json.dumps({"schema_version": 2, "metadata": {"hyperfine_version": "2.0.0"}, "results": [result]}, indent=2)


PHORONIX_CONSOLE = """Phoronix Test Suite v10.8.4

Crypt 2.1:
    pts/crypt-1.2.3 [AES]
    Test 1 of 2
    Estimated Trial Run Count:    3
        Started Run 1 @ 10:11:12

    AES:
        4.9
        5.1

    Average: 5.0 MB/s
    Deviation: 2.83%

Timed Build 6.1:
    pts/build-1.0.0
    Test 2 of 2
        Started Run 1 @ 10:12:12
        The test quit with a non-zero exit status.
"""
