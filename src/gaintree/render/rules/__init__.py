"""A tree's rules, and a simplified list of them."""

from gaintree.render.rules.lists import RuleList, Rules, WrittenRule, rules, simplified_rules

__all__ = ["RuleList", "Rules", "WrittenRule", "rules", "simplified_rules"]
