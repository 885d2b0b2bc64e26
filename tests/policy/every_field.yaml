timezone: Europe/Berlin
limits:
  - {usd: 0.0005, per: day}
  - {usd: 900, per: month, pace: true, hold: estimate}
models:
  large:
    formerly: [big]
    aliases: ["large-20*"]
    relay: second
    upstream_name: maker/large
    cap_field: max_completion_tokens
    ask_for_usage: false
    max_input: 400000
    max_output: 32000
    attachment_tokens: 1500
    adaptive: {min: 0.25, max: 1.5}
    price:
      input: 1.25
      cached_input: 0.125
      cache_write: 1.5
      output: 10
      audio_input: 32
      audio_output: 64
      above: {input_tokens: 128000, input: 2.5, output: 15}
      variants:
        us: {times: 1.1}
        priority: {input: 2, output: 18, above: {input_tokens: 128000, input: 4, output: 27}}
      fees: {web_search: 0.01, file_search: 0.0025}
      per_call: 0.005
      stated: true
    limits:
      - {tokens: 50000, per: minute, burst: 80000, count_cached: false}
      - {concurrent: 8}
  large-mini:
    aliases: ["large-20*-mini"]
    price: {input: 0, output: 0}
    limits:
      - {requests: 5, per: 10s, algorithm: leaky_bucket}
default_plan: trial
plans:
  trial:
    models: [large-mini]
    max_call_usd: 0.02
    limits:
      - {requests: 30, per: minute}
      - {requests: 10, per: minute, mode: watch}
      - {tokens: 9000, per: hour, model: large-mini, algorithm: fixed_window}
    shared_limits:
      - {usd: 40, per: week}
  paid: {formerly: [pro, plus], max_priority: critical}
teams:
  search: {formerly: [find], limits: [{usd: 70, per: month}]}
users:
  "zoë: {admin}, #1":
    plan: trial
    team: search
    limits:
      - requests: 600
        per: minute
        schedule:
          - {days: [fri], from: "22:00", to: "06:00", amount: 60}
  "null": {services: []}
  "123": {plan: paid, services: [shop, blog], formerly: ["12"]}
tiers:
  best: [large, large-mini]
  cheap: [large-mini]
routes:
  - {when: {priority: batch}, tier: cheap}
  - {when: {budget_used_over: 0.85}, tier: cheap}
  - {when: {has: [tools, code]}, tier: best}
  - {when: {plan: paid, matches: "\\bwhy\\b"}, tier: best}
  - {when: {input_tokens_over: 500}, tier: best}
  - {tier: cheap}
queue: {critical: 2500ms, batch: 5m, holds: 90s}
alerts:
  - {when: budget_runs_out_within, value: 90m}
  - {when: refused_share_over, value: 0.2, for: 3m}
journal: 1M
end_user_header: X-OpenWebUI-User-Email
