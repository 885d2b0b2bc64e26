# Rules for the keys of a widely copied hand-written limiter. Such keys store no capacity, so these figures
# are that recipe's: compare them with your own program's, and load your own rules if they differ.
# The first rule that matches a key applies; {model}, {user} and {plan} match any text and label the key.
watch:
  - {keys: "rate_limit:holysheep:gpt4", kind: token_bucket, capacity: 500, refill_per_second: 50, model: gpt-4.1}
  - {keys: "rate_limit:holysheep:claude", kind: token_bucket, capacity: 200, refill_per_second: 20, model: claude-sonnet-4.5}
  - {keys: "rate_limit:holysheep:deepseek", kind: token_bucket, capacity: 2000, refill_per_second: 200, model: deepseek-v3.2}
  - {keys: "rate_limit:holysheep:gpt-4.1", kind: token_bucket, capacity: 500, window: 60s, cost_per_call: 100, model: gpt-4.1}
  - {keys: "rate_limit:holysheep:claude-sonnet-4.5", kind: token_bucket, capacity: 200, window: 60s, cost_per_call: 100, model: claude-sonnet-4.5}
  - {keys: "rate_limit:holysheep:gemini-2.5-flash", kind: token_bucket, capacity: 1000, window: 60s, cost_per_call: 100, model: gemini-2.5-flash}
  - {keys: "rate_limit:holysheep:deepseek-v3.2", kind: token_bucket, capacity: 2000, window: 60s, cost_per_call: 100, model: deepseek-v3.2}
  - {keys: "rate_limit:holysheep:{model}", kind: token_bucket}
  - {keys: "rate:free:day", kind: token_bucket, capacity: 1000, window: 24h, plan: free}
  - {keys: "rate:pro:day", kind: token_bucket, capacity: 50000, window: 24h, plan: pro}
  - {keys: "rate:enterprise:day", kind: token_bucket, plan: enterprise}
  - {keys: "rate:free:minute:{user}", kind: sliding_window, capacity: 20, window: 60s, plan: free}
  - {keys: "rate:pro:minute:{user}", kind: sliding_window, capacity: 100, window: 60s, plan: pro}
  - {keys: "rate:enterprise:minute:{user}", kind: sliding_window, capacity: 1000, window: 60s, plan: enterprise}
  - {keys: "rate_limit:{user}", kind: fixed_window, capacity: 30, window: 60s}
