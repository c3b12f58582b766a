-- wrk exits with 0 whatever went wrong, and errors are served faster than files.
done = function(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  if failed > 0 then
    io.stderr:write(string.format("%d requests failed\n", failed))
    os.exit(1)
  end
  io.write(string.format("p99 = %.4f ms\n", latency:percentile(99) / 1000))
end
