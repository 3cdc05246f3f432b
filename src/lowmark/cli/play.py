"""`lowmark play`"""

from lowmark.cli.options import CacheFlag, ConfigArgument, JudgeOption, Port
from lowmark.cli.streams import serve, working


def play(config: ConfigArgument, judge: JudgeOption = None, cache: CacheFlag = None, port: Port = 0) -> None:
    """Try a config in the browser: paste a source and an output, and see the verdict as you type."""
    from lowmark.api.play import playground

    with working():
        server = playground(config, judge=judge, cache=cache, port=port)
    serve(server, "The judge is asked only when you press its button.")
